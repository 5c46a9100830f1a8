// Preloaded after the collector, its constructor runs before the collector's, and its exit handler after.
// It prints the process's CPU nanoseconds at both moments.
#include <stdio.h>

#include "tests/bench/programs/lost_time.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
int __cxa_atexit(void (*handler)(void*), void* argument, void* library);

static int64_t first;

static void print_both(void* unused) {
    (void)unused;
    const int64_t last = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    dprintf(1, "%ld %ld\n", (long)first, (long)last);
}

__attribute__((constructor)) static void note_first(void) {
    first = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
    __cxa_atexit(print_both, NULL, NULL);
}
