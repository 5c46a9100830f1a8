#pragma once

#include <cstdint>
#include <ctime>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::regions {

inline int64_t nanoseconds_of(const timespec& time) noexcept { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

inline int64_t wall_now() noexcept {
    timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return nanoseconds_of(time);
}

/// The calling thread's CPU time. Asking the kernel costs as much as reading the counters does, but while a thread
/// stays on its CPU, its clock keeps step with the wall clock, and the counters show whether it has.
class ThreadClock {
public:
    /// `switches` is the thread's count of context switches, read just after `wall`.
    int64_t by_switches(int64_t wall, int64_t switches) noexcept { return at(wall, switches, switches == witness_); }

    /// `enabled` is that time of one of the thread's perf events, read just after `wall`. From the kernel it runs with
    /// the thread, and from the mapped page it stands still until the next context switch.
    int64_t by_enabled_time(int64_t wall, int64_t enabled) noexcept {
        const int64_t away = (wall - wall_) - (enabled - witness_);
        return at(wall, enabled, enabled == witness_ || (away > -kJitter && away < kJitter));
    }

    int64_t by_kernel(int64_t wall) noexcept { return at(wall, 0, false); }

private:
    /// Bounds the error from time that a hypervisor or an interrupt took without a context switch.
    static constexpr int64_t kLongestTrust = 100'000;
    static constexpr int64_t kJitter = 2'000;

    int64_t at(int64_t wall, int64_t witness, bool stayed) noexcept {
        if (stayed && wall - wall_ < kLongestTrust) return cpu_ + (wall - wall_);
        timespec time{};
        raw_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &time);
        wall_ = wall;
        witness_ = witness;
        return cpu_ = nanoseconds_of(time);
    }

    int64_t wall_ = 0, cpu_ = 0, witness_ = 0;
};

}  // namespace strobo::regions
