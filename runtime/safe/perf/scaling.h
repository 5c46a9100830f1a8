#pragma once
// From raw counts to an event's value. The collector, `strobo stat` and libstrobo all take these three steps:
//
//   1. `across_cores` adds up the counters that a hybrid CPU needs for one native event.
//   2. `ScaledCount` makes up for the time in which that event was multiplexed out.
//   3. `WeightedSum` combines native events into the event that the user named, such as a PAPI preset.
//
// All of it is signal-safe.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <span>

namespace strobo::perf {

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

/// A total that makes up for the time in which its event had no counter. Zeroed memory is empty.
///
/// Each stretch is scaled by its own times, so phases of the program keep their own rates. A stretch that was hardly
/// counted is joined to the following ones, and until then it is estimated from the rate of the whole run.
class ScaledCount {
public:
    /// `partial` is for an event that some kinds of core lack. Its count on one kind says nothing about the other, so
    /// the time without a counter is left uncovered and is not scaled for.
    void add(Stretch stretch, bool partial = false) noexcept {
        if (partial) {
            partial_ = true;
            add_uncovered(stretch.enabled - stretch.running);
            stretch.enabled = stretch.running;
        }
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

    /// Time for which nothing is counted or estimated. It only lowers `counted_share`.
    void add_uncovered(int64_t nanoseconds) noexcept { uncovered_ += nanoseconds; }

    /// False while it has been counted too briefly for an estimate.
    [[nodiscard]] bool known() const noexcept {
        if (all_.running <= 0 && (all_.enabled > 0 || (partial_ && uncovered_ > 0))) return false;
        return all_.running >= std::min(kEnoughRunning, all_.enabled / 2);
    }

    [[nodiscard]] int64_t total() const noexcept {
        const int64_t unseen = waiting_.enabled - waiting_.running;
        if (unseen <= 0 || all_.running <= 0) return settled_ + waiting_.count;
        return settled_ + waiting_.count + scaled(all_.count, {0, unseen, all_.running});
    }

    /// The part of all the time, from 0 to 1, for which the event really had a counter.
    [[nodiscard]] double counted_share() const noexcept {
        const int64_t whole = all_.enabled + uncovered_;
        if (all_.running >= whole) return 1;
        return all_.running > 0 ? static_cast<double>(all_.running) / static_cast<double>(whole) : 0;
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
    int64_t settled_, uncovered_;
    bool partial_;
};

/// An event's value from those of its terms.
class WeightedSum {
public:
    void add(double weight, const ScaledCount& count) noexcept {
        const double term = weight * static_cast<double>(count.total());
        sum_ += term;
        positive_terms_ += std::max(term, 0.0);
        counted_share_ = std::min(counted_share_, count.counted_share());
        has_terms_ = true;
        lacks_a_term_ = lacks_a_term_ || !count.known();
    }

    /// False if there are no terms, or if one of them is unknown.
    [[nodiscard]] bool known() const noexcept { return has_terms_ && !lacks_a_term_; }

    /// The counters of a difference are not read at one instant, so a true zero can come out a little lower, and is
    /// given as zero. A value that is still negative is impossible, and must be reported as missing.
    [[nodiscard]] double value() const noexcept {
        constexpr double kEventsBetweenReads = 1000;
        return sum_ < 0 && -sum_ <= kEventsBetweenReads + positive_terms_ / 1000 ? 0 : sum_;
    }

    /// That of the term which was counted least.
    [[nodiscard]] double counted_share() const noexcept { return counted_share_; }

private:
    double sum_ = 0, positive_terms_ = 0, counted_share_ = 1;
    bool has_terms_ = false, lacks_a_term_ = false;
};

}  // namespace strobo::perf
