// Calls that read a CPU clock. Each has the scheduler look at the thread, which can end its turn between two ticks. So
// a thread that shares its CPU and makes them often can keep missing its timer.

#include <ctime>

#include "collector/interpose/next_symbol.h"
#include "collector/interpose/results.h"
#include "collector/sampling/wait_scope.h"

namespace strobo::collector {

STROBO_WRAP(int, clock_gettime, clockid_t clock, timespec* time) {
    // Allocators call this as they start, when dlsym would call them back.
    if (symbol_clock_gettime.address == nullptr)
        return static_cast<int>(as_libc_result(raw_call(SYS_clock_gettime, clock, time)));
    if (clock < 0 || clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID) check_own_timer();
    return next_clock_gettime()(clock, time);
}

#define STROBO_CPU_CLOCK(name)                \
    STROBO_WRAP(long, name, long a, long b) { \
        check_own_timer();                    \
        return next_##name()(a, b);           \
    }

STROBO_CPU_CLOCK(clock)
STROBO_CPU_CLOCK(getrusage)
STROBO_CPU_CLOCK(times)

}  // namespace strobo::collector
