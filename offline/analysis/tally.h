#pragma once
// Sums of samples with unequal weights, and how far chance can have moved them. docs/reference/reports.md has the
// method.

#include <algorithm>

#include "offline/profile/profile.h"
#include "offline/table/table.h"

namespace strobo::analysis {

using table::Interval;

struct Tally {
    double value = 0;     ///< Seconds or events.
    double exact = 0;     ///< The part of `value` that was measured without sampling.
    double samples = 0;   ///< Fractional where a count was shared among stacks.
    double squares = 0;   ///< The sum of the samples' squared weights.
    double unseen = 0;    ///< The part of `exact` that no sample could see, and that may belong to any row.
    double doubtful = 0;  ///< The part of the sampled value that the tick may have taken from other rows.
    double exposed = 0;   ///< The sampled value of the threads that have such a part, which can lie anywhere in it.
    /// The system time that ticks placed beside a faster clock, and how many ticks that is. Each thread's is spread
    /// evenly over its costs, so these mean something only for a whole.
    double coarse = 0, coarse_samples = 0;
    /// The time in the run queue that goes where the samples do, and what their signals cost. Spread in the same way.
    double queued = 0, signals = 0;
    /// The part of `value` that is in this row by a guess, and that may belong to any other.
    double guessed = 0;
    bool has_open_total = false;  ///< Its samples are independent, and add up to no total that is known.
    bool has_waited = false;      ///< Code that waits has also run, even if no sample has met it.

    static constexpr double Tally::*kSums[] = {
        &Tally::value,   &Tally::exact,  &Tally::samples,        &Tally::squares, &Tally::unseen,  &Tally::doubtful,
        &Tally::exposed, &Tally::coarse, &Tally::coarse_samples, &Tally::queued,  &Tally::signals, &Tally::guessed};

    static Tally of(double value, double samples) {
        return samples > 0 ? Tally{value, 0, samples, value * value / samples} : Tally{value, value, 0, 0};
    }
    /// A cost with its samples.
    static Tally of(const profile::Cost& cost) {
        Tally tally = of(cost.value, cost.samples);
        tally.squares = cost.squares();
        return tally;
    }
    Tally& operator+=(const Tally& other) {
        for (double Tally::*sum : kSums) this->*sum += other.*sum;
        has_open_total |= other.has_open_total;
        has_waited |= other.has_waited;
        return *this;
    }
    [[nodiscard]] Tally scaled(double factor) const {
        Tally product = *this;
        for (double Tally::*sum : kSums) product.*sum *= factor;
        return product;
    }
    /// For a part of the thread's CPU time.
    void take_doubts_of(const profile::Thread& thread) {
        if (thread.cpu_seconds <= 0) return;
        const double share = sampled() / thread.cpu_seconds;
        doubtful = share * std::min(thread.doubtful_seconds, thread.cpu_seconds);
        exposed = doubtful > 0 ? sampled() : 0;
        queued = share * std::max(thread.queued_seconds - thread.unplaced_queue_seconds.value_or(0), 0.0);
        // It misplaces time only where the code changes between two samples, so more samples than changes add nothing.
        constexpr double kMostMisplaced = 0.06;
        signals = share * std::min(thread.calibrated_overhead_seconds, kMostMisplaced * thread.cpu_seconds);
        coarse = share * thread.tick.kernel_seconds;
        coarse_samples = thread.tick.period > 0 ? coarse / thread.tick.period : 0;
    }
    [[nodiscard]] double sampled() const { return value - exact; }
    [[nodiscard]] bool empty() const { return value == 0 && samples == 0; }
};

/// The 95% interval of `part.value`, where the samples of `whole`, which includes the part, add up to a known total.
/// What is unseen, doubtful or guessed in the whole may all be the part's, and the last two may all be wrongly so.
Interval interval_of(const Tally& part, const Tally& whole);
/// Widens the part's interval by what is guessed.
Interval with_guesses(Interval interval, const Tally& part, const Tally& whole);
/// From a figure to the farther end of its interval, so that figure ± margin holds all of that.
inline double margin_of(double figure, Interval interval) {
    return std::max(figure - interval.low, interval.high - figure);
}
/// The variance of `part.value` under the same conditions.
double variance_of(const Tally& part, const Tally& whole);

}  // namespace strobo::analysis
