#pragma once
#include "common.h"

// Takes exactly one page fault for each page.
static inline void touch_pages(size_t pages) {
    const size_t size = pages * getpagesize();
    char* memory = (char*)mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise(memory, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += getpagesize()) ((volatile char*)memory)[at] = 1;
    munmap(memory, size);
}
