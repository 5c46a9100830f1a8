// Three threads allocate and free from one shared arena while the main thread computes,
// so most interruptions land inside the allocator, often with its lock held.
// expect: exit=0
#include <malloc.h>
#include "common.h"

static void step(unsigned* seed) {
    unsigned char* block[16];
    size_t size[16];
    for (int i = 0; i < 16; i++) {
        size[i] = 1100 + next_random(seed) % 9000;
        CHECK((block[i] = malloc(size[i])) != NULL);
        block[i][0] = block[i][size[i] - 1] = (unsigned char)i;
    }
    for (int i = 0; i < 16; i++) {
        int k = i * 7 % 16;
        CHECK(block[k][0] == k && block[k][size[k] - 1] == k);
        free(block[k]);
    }
}

int main(void) {
    mallopt(M_ARENA_MAX, 1);
    run_storm(step, hot_spot);
    return say_ok();
}
