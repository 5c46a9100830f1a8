// Page faults in three phases: a burst, faults that the kernel takes for the program, and after a quiet time a trickle.
#include "common.h"

enum { PAGES = 100, BURST = 60000, IN_KERNEL = 30000, TRICKLE = 2000 };

static char* pages;
static size_t page_size;

static inline __attribute__((always_inline)) void touch_all(void) {
    for (size_t i = 0; i < PAGES; i++) ((volatile char*)pages)[i * page_size] = 1;
    CHECK(madvise(pages, PAGES * page_size, MADV_DONTNEED) == 0);
}

OWN_FRAME void burst_of_faults(void) {
    for (int round = 0; round < BURST / PAGES; round++) touch_all();
}

OWN_FRAME void faults_in_kernel(int zeros) {
    for (int round = 0; round < IN_KERNEL / PAGES; round++) {
        CHECK(read(zeros, pages, PAGES * page_size) > 0);
        CHECK(madvise(pages, PAGES * page_size, MADV_DONTNEED) == 0);
    }
}

OWN_FRAME void trickle_of_faults(void) {
    for (int round = 0; round < TRICKLE / PAGES; round++) {
        touch_all();
        other_work(0.005);
    }
}

int main(void) {
    page_size = (size_t)getpagesize();
    pages = mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    other_work(0.03);
    burst_of_faults();
    faults_in_kernel(open("/dev/zero", O_RDONLY));
    other_work(1);
    trickle_of_faults();
    return 0;
}
