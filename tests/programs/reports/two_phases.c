// usage: two_phases HOT_SECONDS OTHER_SECONDS. Computes in two functions, sleeps, and then touches 20,000 pages.
#include <sys/mman.h>

#include "common.h"

enum { PAGES = 1000, ROUNDS = 20, PAGE = 4096 };

OWN_FRAME void touch_pages(volatile char* pages) {
    for (int page = 0; page < PAGES; page++) pages[(size_t)page * PAGE] = 1;
}

OWN_FRAME void fault_often(void) {
    const size_t size = (size_t)PAGES * PAGE;
    char* pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, size, MADV_NOHUGEPAGE);
    for (int round = 0; round < ROUNDS; round++) {
        touch_pages(pages);
        CHECK(madvise(pages, size, MADV_DONTNEED) == 0);
    }
}

OWN_FRAME void doze(void) { CHECK(usleep(300000) == 0); }

OWN_FRAME void compute(double hot, double other) { CHECK(hot_spot(hot) + other_work(other) >= hot + other); }

int main(int argc, char** argv) {
    CHECK(argc == 3);
    compute(strtod(argv[1], NULL), strtod(argv[2], NULL));
    doze();
    fault_often();
    return say_ok();
}
