// Calls that read a CPU clock. Each has the scheduler look at the thread, which can end its turn between two ticks. So
// a thread that shares its CPU and makes them often can keep missing its timer. Also calls that read the
// time of day or the monotonic clock, by which a loop can pace itself.

#include <sys/time.h>

#include <ctime>

#include "collector/interpose/next_symbol.h"
#include "collector/interpose/results.h"
#include "collector/sampling/wait_scope.h"

namespace strobo::collector {
namespace {

/// The place is told by the stack's depth too, since many programs read the time through a function of their own.
[[gnu::always_inline]] inline void note_clock_reading(Nanoseconds now) noexcept {
    SampledThread* thread = this_thread;
    if (thread == nullptr) return;
    ++thread->cost.passed_calls;
    const uintptr_t site = address_of(__builtin_return_address(0)) + address_of(__builtin_frame_address(0));
    if (thread->clock.watch.pace.on_clock_reading(now, site)) [[unlikely]]
        look_closer_at_pace(*thread, now);
}

}  // namespace

STROBO_WRAP(int, clock_gettime, clockid_t clock, timespec* time) {
    // Allocators call this as they start, when dlsym would call them back.
    if (symbol_clock_gettime.address == nullptr)
        return static_cast<int>(as_libc_result(raw_call(SYS_clock_gettime, clock, time)));
    if (clock < 0 || clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID) check_own_timer();
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC_RAW && clock != CLOCK_BOOTTIME)
        return next_clock_gettime()(clock, time);
    const int result = next_clock_gettime()(clock, time);
    if (result == 0) note_clock_reading(nanoseconds_of(*time) - (clock == CLOCK_REALTIME ? real_time_offset : 0));
    return result;
}

STROBO_WRAP(int, gettimeofday, timeval* time, void* zone) {
    if (symbol_gettimeofday.address == nullptr)
        return static_cast<int>(as_libc_result(raw_call(SYS_gettimeofday, time, zone)));
    const int result = next_gettimeofday()(time, zone);
    if (result == 0 && time != nullptr)
        note_clock_reading(time->tv_sec * kSecond + time->tv_usec * kMicrosecond - real_time_offset);
    return result;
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
