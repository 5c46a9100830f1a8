// Each function maps a known amount, and some of it is given back. The peak comes at the end.
#include "holding.h"

enum { kWritable = PROT_READ | PROT_WRITE };

OWN_FRAME char* with_a_hole(void) { return kept(MAP_PAGES(10 * kMiB, kWritable)); }
OWN_FRAME char* partly_replaced(void) { return kept(MAP_PAGES(8 * kMiB, kWritable)); }
OWN_FRAME void on_top(char* start) {
    kept(mmap(start, 3 * kMiB, kWritable, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
}
OWN_FRAME char* before_mremap(void) { return kept(MAP_PAGES(2 * kMiB, kWritable)); }
OWN_FRAME void by_mremap(char* start) { kept(mremap(start, 2 * kMiB, 9 * kMiB, MREMAP_MAYMOVE)); }
OWN_FRAME char* reserves(void) { return kept(MAP_PAGES(500 * kMiB, PROT_NONE)); }
OWN_FRAME void by_mprotect(char* start) { CHECK(mprotect(start, 4 * kMiB, kWritable) == 0); }
OWN_FRAME void by_sbrk(void) { kept(sbrk(7 * kMiB)); }
OWN_FRAME void at_the_end(void) { kept(MAP_PAGES(20 * kMiB, kWritable)); }

OWN_FRAME void of_a_file(void) {
    const int file = open("/proc/self/exe", O_RDONLY);
    kept(mremap(kept(mmap(NULL, 30 * kMiB, kWritable, MAP_PRIVATE, file, 0)), 30 * kMiB, 40 * kMiB, MREMAP_MAYMOVE));
}

int main(void) {
    char* holed = with_a_hole();
    CHECK(munmap(holed + 1, kMiB) == -1 && errno == EINVAL);
    CHECK(mremap(holed, 10 * kMiB, SIZE_MAX / 2, 0) == MAP_FAILED);
    CHECK(munmap(holed + 2 * kMiB, 3 * kMiB) == 0 && munmap(holed + 9 * kMiB, kMiB) == 0);
    on_top(partly_replaced() + kMiB);
    by_mremap(before_mremap());
    char* reserved = reserves();
    by_mprotect(reserved + 16 * kMiB);
    by_mprotect(reserved + 16 * kMiB);
    by_sbrk();
    kept(sbrk(-6 * kMiB));
    of_a_file();
    at_the_end();
}
