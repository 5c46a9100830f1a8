// Prints the CPU nanoseconds of each kind of call, the best of several rounds. It needs plugin_empty_calls preloaded.
#define _GNU_SOURCE
#define NO_BURNERS
#include <poll.h>

#include "tests/bench/programs/lost_time.h"
#include "tests/programs/common.h"

static void (*open_region)(void (*)(void*), void*, unsigned, unsigned);

static void do_nothing(void* unused) { (void)unused; }
static void passed_call(void) { poll(NULL, 0, 0); }
static void timed_call(void) { usleep(1); }
static void system_call(void) { nanoseconds_on(CLOCK_THREAD_CPUTIME_ID); }
static void region(void) { open_region(do_nothing, NULL, 1, 0); }

OWN_FRAME static double best_time(void (*call)(void), int depth) {
    enum { ROUNDS = 15, CALLS = 5000 };
    if (depth > 0) {
        double time = best_time(call, depth - 1);
        __asm__ volatile("" : "+m"(time));  // keeps the frame: no tail call
        return time;
    }
    int64_t best = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        const int64_t before = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
        for (int i = 0; i < CALLS; i++) call();
        const int64_t took = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - before;
        if (took < best) best = took;
    }
    return (double)best / CALLS;
}

int main(void) {
    enum { FRAMES = 40 };
    *(void**)&open_region = dlsym(RTLD_DEFAULT, "GOMP_parallel");
    CHECK(open_region != NULL);
    printf("kPassedCall %.2f\nkTimedCall %.2f\nkSystemCall %.2f\nkFrame %.2f\n", best_time(passed_call, 0),
           best_time(timed_call, 0), best_time(system_call, 0),
           (best_time(region, FRAMES) - best_time(region, 0)) / FRAMES);
}
