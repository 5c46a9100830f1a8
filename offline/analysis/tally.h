#pragma once
// Sums of samples with unequal weights, and how far chance can have moved them. docs/reference/reports.md has the
// method.

#include "offline/profile/profile.h"
#include "offline/table/table.h"

namespace strobo::analysis {

using table::Interval;

struct Tally {
    double value = 0;             ///< Seconds or events.
    double exact = 0;             ///< The part of `value` that was measured without sampling.
    double samples = 0;           ///< Fractional where a count was shared among stacks.
    double squares = 0;           ///< The sum of the samples' squared weights.
    double unseen = 0;            ///< The part of `exact` that no sample could see, and that may belong to any row.
    double doubtful = 0;          ///< The part of the sampled value that the tick may have taken from other rows.
    bool has_open_total = false;  ///< Its samples are independent, and add up to no total that is known.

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
        value += other.value;
        exact += other.exact;
        samples += other.samples;
        squares += other.squares;
        unseen += other.unseen;
        doubtful += other.doubtful;
        has_open_total |= other.has_open_total;
        return *this;
    }
    [[nodiscard]] Tally scaled(double factor) const {
        return {value * factor,  exact * factor,    samples * factor, squares * factor,
                unseen * factor, doubtful * factor, has_open_total};
    }
    [[nodiscard]] double sampled() const { return value - exact; }
    [[nodiscard]] bool empty() const { return value == 0 && samples == 0; }
};

/// The 95% interval of `part.value`, where the samples of `whole`, which includes the part, add up to a known total.
/// What is unseen or doubtful in the rest of the whole may all be the part's.
Interval interval_of(const Tally& part, const Tally& whole);
/// The variance of `part.value` under the same conditions.
double variance_of(const Tally& part, const Tally& whole);

}  // namespace strobo::analysis
