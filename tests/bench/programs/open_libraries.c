// usage: open_libraries COUNT
// Opens ./libraries/0.so, 1.so and so on, and works for a moment in each, so that samples fall in many of them.
#define NO_BURNERS
#include "tests/programs/common.h"

int main(int argc, char** argv) {
    CHECK(argc == 2);
    for (int i = 0; i < atoi(argv[1]); i++) {
        char path[64];
        snprintf(path, sizeof path, "./libraries/%d.so", i);
        void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        CHECK(library != NULL);
        void (*work)(void);
        *(void**)&work = dlsym(library, "work_briefly");
        CHECK(work != NULL);
        work();
    }
}
