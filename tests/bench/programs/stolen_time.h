// Prints the percentage of time that a signal-driven sampler takes from the calling thread.
// Slices with every signal blocked alternate with open ones, and the median difference of the
// time lost in them is printed, so that a noisy host cancels out. x86-64 only.
#pragma once
#define NO_BURNERS
#include "tests/programs/common.h"

#include <sys/syscall.h>
#include <x86intrin.h>

enum { PAIRS = 60, SLICE_TICKS = 41600000, GAP_TICKS = 500, BLOCK = 0, RESTORE = 2 };

OWN_FRAME static double percent_lost_in_slice(void) {
    uint64_t start = __rdtsc(), last = start, lost = 0;
    while (last < start + SLICE_TICKS) {
        uint64_t now = __rdtsc();
        if (now - last > GAP_TICKS) lost += now - last;
        last = now;
    }
    return 100.0 * (double)lost / (double)(last - start);
}

static int ascending(const void* a, const void* b) {
    double x = *(const double*)a, y = *(const double*)b;
    return (x > y) - (x < y);
}

OWN_FRAME static void watch(void) {
    double added[PAIRS];
    uint64_t all = ~UINT64_C(0), before;
    for (int i = 0; i < PAIRS; i++) {
        // The raw call, because a sampler may keep its signal out of the C library's masks.
        syscall(SYS_rt_sigprocmask, BLOCK, &all, &before, sizeof all);
        double quiet = percent_lost_in_slice();
        syscall(SYS_rt_sigprocmask, RESTORE, &before, NULL, sizeof all);
        added[i] = percent_lost_in_slice() - quiet;
    }
    qsort(added, PAIRS, sizeof *added, ascending);
    printf("%.3f\n", added[PAIRS / 2]);
}
