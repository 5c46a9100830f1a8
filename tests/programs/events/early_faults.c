// Takes 20,000 page faults, after two kernel ticks of other work.
#include "common.h"

enum { PAGES = 100, FAULTS = 20000 };

OWN_FRAME void touch_pages(volatile char* pages, size_t page_size) {
    for (size_t i = 0; i < PAGES; i++) pages[i * page_size] = 1;
}

int main(void) {
    const size_t page_size = (size_t)getpagesize();
    char* pages = mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    other_work(0.025);
    for (int round = 0; round < FAULTS / PAGES; round++) {
        touch_pages(pages, page_size);
        CHECK(madvise(pages, PAGES * page_size, MADV_DONTNEED) == 0);
    }
    return 0;
}
