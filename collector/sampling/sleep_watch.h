#pragma once

#include <algorithm>
#include <utility>

#include "collector/sampling/pace_watch.h"

namespace strobo::collector {

/// A thread that sleeps misses ticks, and the first that it then meets tends to come soon after a wake. So the CPU time
/// between its ticks says where they fall, and each must weigh the same in place of that time. This says whether it
/// sleeps often enough for that to matter. Signal-safe; zeroed memory is valid to start.
class SleepWatch {
public:
    using Usage = PaceWatch::Usage;

    void start(Usage usage) noexcept { last_ = usage; }

    /// At a tick. `is_weighed` says that such ticks are the thread's samples.
    [[nodiscard]] bool finds_frequent_sleeps(Usage usage, Nanoseconds tick, bool is_weighed) noexcept {
        // A sleep misplaces a tick at most. The collector's own starting takes a few.
        constexpr long kTicksInALongRun = 25, kSleepsByChance = 5;
        const Nanoseconds long_run = kTicksInALongRun * tick;
        const Usage before = std::exchange(last_, usage);
        const Nanoseconds used = std::max<Nanoseconds>(usage.cpu - before.cpu, 0);
        const long sleeps = usage.sleeps - before.sleeps;
        shortfall_ =
            std::clamp<Nanoseconds>(shortfall_ + sleeps * long_run - used, 0, (kSleepsByChance + 1) * long_run);
        if (shortfall_ <= kSleepsByChance * long_run) return false;
        // By chance, each turn on the CPU meets a tick more or less than its share, and very short ones meet it singly.
        const long turns = sleeps + usage.preemptions - before.preemptions;
        if (is_weighed) totals_.scatter += std::min(turns * tick / 4, used);
        if (is_weighed || totals_.sleeps > 0) totals_.sleeps += sleeps;
        return true;
    }

    struct Totals {
        long sleeps;          ///< The frequent ones, from the first such weight on.
        Nanoseconds scatter;  ///< The variance of the sum of the weights, divided by a tick.
    };
    [[nodiscard]] Totals totals() const noexcept { return totals_; }
    /// What the weights of a thread that keeps step lack is no chance.
    void forget_scatter() noexcept { totals_.scatter = 0; }

private:
    Usage last_;
    Nanoseconds shortfall_;  ///< Of the last runs between sleeps, against long ones.
    Totals totals_;
};

}  // namespace strobo::collector
