// Usage: many_plugins COUNT. Opens ./1.so and onwards, deletes every other one, leaves the directory, and works in
// each.
#include "common.h"

int main(int argc, char** argv) {
    CHECK(argc == 2);
    enum { MOST = 256 };
    const long count = strtol(argv[1], NULL, 10);
    CHECK(count <= MOST);
    double (*work[MOST])(double);
    for (long i = 0; i < count; i++) {
        char path[32];
        snprintf(path, sizeof path, "./%ld.so", i + 1);
        work[i] = (double (*)(double))dlsym(dlopen(path, RTLD_NOW), "hot_spot");
        CHECK(work[i] != NULL);
        if (i % 2 == 1) CHECK(unlink(path) == 0);
    }
    CHECK(chdir("/") == 0);
    for (long i = 0; i < count; i++) work[i](0.004);
    return say_ok();
}
