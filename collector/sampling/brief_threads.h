#pragma once

#include <algorithm>
#include <atomic>

#include "collector/system/clocks.h"

namespace strobo::collector {

/// On a busy machine a new thread gets its first turn at a tick, so one that lives for about a tick is hit always or
/// never. No single thread can tell. This compares the ticks that a process's brief threads have met with their CPU
/// time, and where the two disagree has the next ones sampled off the tick. Signal-safe, for any thread.
class BriefThreads {
public:
    static constexpr Nanoseconds kLongestLife = 20 * kMillisecond;

    /// A thread that had only its timer has ended.
    void add(Nanoseconds cpu, int64_t ticks_met, Nanoseconds tick) noexcept {
        // A task-clock takes about a tenth of this to open and close. Briefer threads are left to the tick.
        constexpr Nanoseconds kShortestLife = kMillisecond;
        constexpr int64_t kMostInATest = 256, kHelpedAtOnce = 4096;
        if (cpu < kShortestLife || cpu > kLongestLife) return;
        const int64_t threads = ++threads_;
        const double excess = static_cast<double>(excess_ += ticks_met * tick - cpu) / static_cast<double>(tick);
        // A thread's count of ticks has a variance of a quarter at most.
        const bool disagree = excess * excess > 16 * static_cast<double>(threads) / 4;
        if (disagree) to_help_ = kHelpedAtOnce;
        if (disagree || threads >= kMostInATest) threads_ = excess_ = 0;
    }

    /// Whether the thread that is starting should have a task-clock in place of a timer.
    [[nodiscard]] bool next_needs_task_clock() noexcept { return wants_task_clocks() && to_help_-- > 0; }
    [[nodiscard]] bool wants_task_clocks() const noexcept { return to_help_.load(std::memory_order_relaxed) > 0; }

    void forget() noexcept { threads_ = excess_ = to_help_ = 0; }

private:
    std::atomic<int64_t> threads_{0}, excess_{0}, to_help_{0};
};

}  // namespace strobo::collector
