// Each function allocates a known amount through malloc's family. The peak lasts only for one call of `briefly`.
// With an argument, it is killed at the end.
#include <malloc.h>

#include "holding.h"

enum { kSmallBlocks = 100000, kSmallBytes = 200 };

OWN_FRAME void by_malloc(void) { touched(malloc(5 * kMiB), 5 * kMiB); }
OWN_FRAME void by_calloc(void) { kept(calloc(6, kMiB)); }
OWN_FRAME void by_aligned_alloc(void) { kept(aligned_alloc(4096, 7 * kMiB)); }
OWN_FRAME void by_memalign(void) { kept(memalign(64, 8 * kMiB)); }
OWN_FRAME void by_valloc(void) { kept(valloc(9 * kMiB)); }
OWN_FRAME void by_reallocarray(void) { kept(reallocarray(NULL, 10, kMiB)); }

OWN_FRAME void by_posix_memalign(void) {
    void* block;
    CHECK(posix_memalign(&block, 256, 11 * kMiB) == 0);
    CHECK(posix_memalign(&block, 3, kMiB) == EINVAL);
}

OWN_FRAME void* before_realloc(void) { return kept(malloc(kMiB)); }
OWN_FRAME void by_realloc(void* block) { kept(realloc(block, 12 * kMiB)); }

OWN_FRAME void fails_to_grow(void) {
    volatile size_t too_much = SIZE_MAX / 2;
    void* block = kept(malloc(13 * kMiB));
    CHECK(realloc(block, too_much) == NULL);
    CHECK(malloc(too_much) == NULL && calloc(too_much, 4) == NULL);
}

OWN_FRAME void in_small_blocks(void) {
    for (int i = 0; i < kSmallBlocks; i++) kept(malloc(kSmallBytes));
}

OWN_FRAME void only_for_a_moment(void) {
    for (int i = 0; i < 10 * kSmallBlocks; i++) free(kept(malloc(kSmallBytes)));
}

static void* handed_over[kSmallBlocks];

OWN_FRAME void* for_another_thread(void* unused) {
    for (int i = 0; i < kSmallBlocks; i++) handed_over[i] = kept(malloc(kSmallBytes));
    return unused;
}

OWN_FRAME void briefly(void) { free(kept(malloc(100 * kMiB))); }
OWN_FRAME void after_the_peak(void) { kept(malloc(14 * kMiB)); }

int main(int argc, char** argv) {
    by_malloc();
    by_calloc();
    by_aligned_alloc();
    by_memalign();
    by_valloc();
    by_reallocarray();
    by_posix_memalign();
    by_realloc(before_realloc());
    fails_to_grow();
    in_small_blocks();
    join_thread(start_thread(for_another_thread, NULL));
    for (int i = 0; i < kSmallBlocks; i++) free(handed_over[i]);
    only_for_a_moment();
    briefly();
    after_the_peak();
    if (argc > 1) raise(SIGKILL);
}
