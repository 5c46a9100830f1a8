// The meter of stolen_time.h, 30 frames deep.
#include "tests/bench/programs/stolen_time.h"

OWN_FRAME static void descend(int depth) {
    if (depth == 0)
        watch();
    else
        descend(depth - 1);
    __asm__ volatile("" ::: "memory");  // keeps the frame: no tail call
}

int main(void) { descend(30); }
