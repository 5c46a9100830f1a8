// Takes 100 page faults as it is loaded, and 100 as it is unloaded.
#include "common.h"

static inline __attribute__((always_inline)) void take_faults(void) {
    const size_t page_size = (size_t)getpagesize();
    volatile char* page = mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 100; i++) {
        *page = 1;
        CHECK(madvise((void*)page, page_size, MADV_DONTNEED) == 0);
    }
    munmap((void*)page, page_size);
}

__attribute__((constructor)) OWN_FRAME void on_load(void) { take_faults(); }
__attribute__((destructor)) OWN_FRAME void on_unload(void) { take_faults(); }
