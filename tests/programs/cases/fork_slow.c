// Holds 10,000 separate mappings, so that each fork takes longer than a sampling period.
// A fork that starts over whenever a signal is pending would never end.
// expect: exit=0
#include "common.h"

int main(void) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), pages = 10000;
    char* area = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(area != MAP_FAILED);
    for (size_t i = 0; i < pages; i += 2) {
        area[i * page] = 1;
        CHECK(mprotect(area + i * page, page, PROT_READ) == 0);
    }
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();
        if (child == 0) _exit(area[0]);
        expect_exit(child, 1);
    }
    hot_spot(HOT_SECONDS);
    CHECK(munmap(area, pages * page) == 0);
    return say_ok();
}
