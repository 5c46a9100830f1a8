// Runs thousands of threads, one after another, that each compute for about 100
// microseconds. None lives for a whole sampling period, but together they do all the work.
// expect: exit=0
#define STEPS_PER_LOOK 75000
#include "common.h"

static double left = HOT_SECONDS;

static void* work(void* arg) {
    left -= hot_spot(0);
    return arg;
}

int main(void) {
    for (intptr_t n = 1; left > 0; n++) CHECK(join_thread(start_thread(work, (void*)n)) == (void*)n);
    return say_ok();
}
