// Usage: ever_new_stacks SECONDS
// Recurses 40 calls deep through four functions, chosen at random, so that nearly every sample has a new stack.
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static uint64_t state = 1;
static volatile int sink;

static void descend(int depth);

// The store after the call keeps it from becoming a jump, and the number keeps the functions from being merged.
#define WAY(number)                                                 \
    __attribute__((noinline)) static void way_##number(int depth) { \
        descend(depth - 1);                                         \
        sink = number;                                              \
    }
WAY(0)
WAY(1)
WAY(2)
WAY(3)

__attribute__((always_inline)) static inline void descend(int depth) {
    static void (*const ways[])(int) = {way_0, way_1, way_2, way_3};
    state = state * 6364136223846793005U + 1;
    if (depth > 0) ways[state >> 62](depth);
    for (int i = 0; depth == 0 && i < 10000; ++i) sink = i;
}

int main(int argc, char** argv) {
    if (argc != 2) return 2;
    while ((double)clock() / CLOCKS_PER_SEC < atof(argv[1])) {
        for (int i = 0; i < 1000; ++i) descend(40);
    }
}
