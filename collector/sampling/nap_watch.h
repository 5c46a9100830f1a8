#pragma once

#include <algorithm>
#include <utility>

#include "collector/system/clocks.h"

namespace strobo::collector {

/// A thread that naps many times in a tick wakes at too many places for PaceWatch to see them recur. The tick is unfair
/// to it even where they don't, since the kernel joins its timer's interrupts with the tick's. Signal-safe; zeroed
/// memory is valid to start.
class NapWatch {
public:
    void add() noexcept { ++naps_; }

    /// How much of the latest CPU time samples may have misplaced, or 0 if naps are rare. `cpu` and `sleeps` are the
    /// thread's totals. Off the tick, only an interrupt's delay moves time: from the end of a nap to what follows it.
    [[nodiscard]] Nanoseconds take_doubt(Nanoseconds cpu, long sleeps, Nanoseconds tick, bool is_off_tick) noexcept {
        constexpr long kManyInATick = 8;
        constexpr Nanoseconds kWindow = 20 * kMillisecond;
        const Nanoseconds around_a_wake = (is_off_tick ? 10 : 100) * kMicrosecond;
        if (cpu - cpu_ < kWindow) return 0;
        const Nanoseconds used = cpu - std::exchange(cpu_, cpu);
        // A nap until a time that has passed is no sleep.
        const long wakes = std::min(std::exchange(naps_, 0), sleeps - std::exchange(sleeps_, sleeps));
        return wakes * tick > kManyInATick * used ? std::min(used, wakes * around_a_wake) : 0;
    }

private:
    long naps_, sleeps_;
    Nanoseconds cpu_;
};

}  // namespace strobo::collector
