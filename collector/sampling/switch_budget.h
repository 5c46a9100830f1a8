#pragma once

#include <algorithm>

#include "collector/system/clocks.h"

namespace strobo::collector {

/// Open perf events cost their thread something at each context switch. This says which of them a thread can afford,
/// from how often it has lately switched. Signal-safe; zeroed memory affords nothing until the first update.
class SwitchBudget {
public:
    /// Both count from the thread's start.
    void update(Nanoseconds cpu, long switches) noexcept {
        if (has_full_window_ && cpu - cpu_ < kWindow) return;
        // A few switches more are allowed, since a thread starts with some.
        constexpr long kFree = 20;
        const auto is_within_limit = [&](bool was_within) {
            // Less is allowed for opening than for keeping, so that a thread near the limit does not flap.
            const long limit = was_within || !has_full_window_ ? kMostSwitches : kMostSwitches * 2 / 3;
            return switches - switches_ <= kFree + limit * ((cpu - cpu_) / kMicrosecond) / 1'000'000;
        };
        const long earned = kMostSwitches * ((cpu - cpu_) / kMicrosecond) / 1'000'000;
        const long excess = std::clamp(excess_ + switches - switches_ - earned, 0L, kBurst);
        // Never for opening: a thread that has once had an event pays a little at each switch for good.
        const bool is_short_burst = affords_counters_ && excess < kBurst;
        affords_counters_ = is_short_burst || is_within_limit(affords_counters_);
        affords_task_clock_ = is_within_limit(affords_task_clock_);
        if (cpu - cpu_ < kWindow) return;
        has_full_window_ = true;
        cpu_ = cpu;
        switches_ = switches;
        excess_ = excess;
    }

    [[nodiscard]] bool affords_counters() const noexcept { return affords_counters_; }
    [[nodiscard]] bool affords_task_clock() const noexcept { return affords_task_clock_; }
    /// Whether the verdict rests on enough time to be worth telling the user.
    [[nodiscard]] bool is_settled() const noexcept { return has_full_window_; }

private:
    static constexpr Nanoseconds kWindow = 20 * kMillisecond;
    /// In a second of CPU time. A thread that sleeps every millisecond, or that a neighbour keeps interrupting, must
    /// keep its task-clock, since the tick is least fair to those.
    static constexpr long kMostSwitches = 20'000;
    /// Switches beyond that rate, as in MPI_Init, for which the counters stay open. CPU time earns them back.
    static constexpr long kBurst = 4000;

    bool has_full_window_, affords_counters_, affords_task_clock_;
    Nanoseconds cpu_;
    long switches_, excess_;
};

}  // namespace strobo::collector
