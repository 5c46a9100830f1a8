#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>

namespace strobo::collector {

/// What happened between two readings. The times can be slightly negative, to correct an earlier estimate.
struct Stretch {
    int64_t count, enabled, running;
    bool rough;  ///< The running time at its end is an estimate, good to about one sampling period.
};

/// One event on all kinds of core. A thread is on one at a time, so they share the time and their counts add up.
inline Stretch across_cores(std::span<const Stretch> kinds) noexcept {
    Stretch sum = kinds.front();
    for (const Stretch& kind : kinds.last(kinds.size() - 1)) {
        sum = {sum.count + kind.count, std::max(sum.enabled, kind.enabled), sum.running + kind.running,
               sum.rough || kind.rough};
    }
    // Their clocks are read at slightly different moments, which is not multiplexing.
    if (kinds.size() > 1 && std::abs(sum.enabled - sum.running) < sum.enabled / 100) sum.running = sum.enabled;
    return sum;
}

/// A total that makes up for the time in which its event had no counter. Signal-safe; zeroed memory is empty.
///
/// Each stretch is scaled by its own times, so phases of the program keep their own rates. One that was hardly counted
/// waits for more, and is meanwhile estimated from the whole run.
class ScaledCount {
public:
    void add(const Stretch& stretch) noexcept {
        extend(all_, stretch);
        extend(waiting_, stretch);
        // An error in a short running time would inflate the count on average.
        // Nor may one odd millisecond, as in the kernel, stand for all of a long turn without a counter.
        const int64_t enough = stretch.rough ? 500 * kEnoughRunning
                                             : std::clamp(waiting_.enabled / 3, kEnoughRunning, 20 * kEnoughRunning);
        if (waiting_.running != waiting_.enabled && waiting_.running < enough) return;
        settled_ += waiting_.running == waiting_.enabled ? waiting_.count : scaled(waiting_.count, waiting_);
        waiting_ = {};
    }

    /// False while it has been counted too briefly for an estimate.
    [[nodiscard]] bool known() const noexcept { return all_.running >= std::min(kEnoughRunning, all_.enabled / 2); }

    [[nodiscard]] int64_t total() const noexcept {
        const int64_t unseen = waiting_.enabled - waiting_.running;
        if (unseen <= 0 || all_.running <= 0) return settled_ + waiting_.count;
        return settled_ + waiting_.count + scaled(all_.count, {0, unseen, all_.running});
    }

    /// A part of the raw count, scaled as the whole has been.
    [[nodiscard]] int64_t scale(int64_t count) const noexcept {
        return all_.running > 0 && all_.running != all_.enabled ? scaled(count, all_) : count;
    }

    [[nodiscard]] const Stretch& raw() const noexcept { return all_; }

private:
    static constexpr int64_t kEnoughRunning = 1'000'000;

    static void extend(Stretch& sum, const Stretch& more) noexcept {
        sum = {sum.count + more.count, sum.enabled + more.enabled, sum.running + more.running};
    }
    static int64_t scaled(int64_t count, const Stretch& times) noexcept {
        const double factor = static_cast<double>(times.enabled) / static_cast<double>(times.running);
        // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative, and llround would need libm.
        return static_cast<int64_t>(static_cast<double>(count) * factor + 0.5);
    }

    Stretch all_, waiting_;
    int64_t settled_;
};

}  // namespace strobo::collector
