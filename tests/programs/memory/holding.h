// Shared by the programs that hold known amounts of memory.
#pragma once
#define NO_BURNERS
#include "common.h"

enum { kKiB = 1 << 10, kMiB = 1 << 20 };

// Keeps the compiler from leaving an allocation out, or from making it a tail call.
static inline void* kept(void* block) {
    CHECK(block != NULL && block != MAP_FAILED);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

static inline void* touched(void* block, size_t bytes) { return kept(memset(kept(block), 1, bytes)); }

// An inlined function would get a row of its own.
#define MAP_PAGES(bytes, protection) mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
