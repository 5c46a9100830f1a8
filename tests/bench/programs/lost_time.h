// Finds the CPU time that a spinning thread loses to interrupts and signal handlers. Waiting for a CPU is not counted.
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t nanoseconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

// Spins until it has had `wanted` nanoseconds to itself. Returns the process's further CPU time meanwhile.
static inline int64_t time_lost_in(int64_t wanted) {
    enum { LONGEST_STEP = 300 };
    const int64_t cpu_before = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    int64_t undisturbed = 0;
    for (int64_t last = nanoseconds_on(CLOCK_MONOTONIC); undisturbed < wanted;) {
        const int64_t now = nanoseconds_on(CLOCK_MONOTONIC);
        if (now - last < LONGEST_STEP) undisturbed += now - last;
        last = now;
    }
    return nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_before - undisturbed;
}
