#include "offline/diff/change.h"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace strobo::diff {
namespace {

/// One side of a series.
struct Side {
    double runs = 0, mean = 0;
    double sampling_variance = 0;  ///< Of the mean.
    double squared_deviations = 0;
    double samples = 0, sample_weight = 0;
    double may_lose = 0, may_gain = 0;

    explicit Side(const std::vector<Reading>& readings) : runs(static_cast<double>(readings.size())) {
        for (const Reading& reading : readings) {
            mean += reading.value / runs;
            sampling_variance += reading.variance / (runs * runs);
            samples += reading.samples;
            may_lose += reading.may_lose / runs;
            may_gain += reading.may_gain / runs;
            sample_weight += reading.sample_weight / runs;
        }
        for (const Reading& reading : readings) squared_deviations += std::pow(reading.value - mean, 2);
    }
};

/// Rare functions could never reach a verdict, and testing them would only weaken the tests of the others.
bool is_testable(const Series& series) {
    constexpr double kFewestSamples = 10;
    const Side before(series.before);
    const Side after(series.after);
    const auto weight_in_samples = [](const Side& side) {
        return std::max(side.samples, side.sample_weight > 0 ? side.mean * side.runs / side.sample_weight : 0);
    };
    return weight_in_samples(before) + weight_in_samples(after) >= kFewestSamples;
}

/// How many standard errors wide half an interval is.
struct Widths {
    double sampling = 0, between_runs = 0;
};

Change change_of(const Series& series, const Widths& widths, const Standard& standard) {
    const Side before(series.before);
    const Side after(series.after);
    // A count moves by whole samples, so no difference is known better than to the nearest one.
    const double step = (before.sample_weight / before.runs + after.sample_weight / after.runs) / 2;
    double half = widths.sampling * std::sqrt(before.sampling_variance + after.sampling_variance) + step;
    if (const double freedom = before.runs + after.runs - 2; freedom > 0) {
        const double pooled = (before.squared_deviations + after.squared_deviations) / freedom;
        half = std::max(half, widths.between_runs * std::sqrt(pooled / before.runs + pooled / after.runs));
    }
    const double difference = after.mean - before.mean;
    const table::Interval interval{difference - half - after.may_lose - before.may_gain,
                                   difference + half + after.may_gain + before.may_lose};
    Change change{before.mean, after.mean, interval, Verdict::unclear, is_testable(series)};
    if (change.tested && (interval.low > 0 || interval.high < 0) &&
        std::abs(difference) > standard.least_change * before.mean) {
        change.verdict = difference > 0 ? Verdict::more : Verdict::less;
    }
    return change;
}

}  // namespace

std::vector<Change> judge(std::span<const Series> family, const Standard& standard) {
    if (family.empty()) return {};
    const auto tests = static_cast<double>(std::max<ptrdiff_t>(std::ranges::count_if(family, is_testable), 1));
    const double level = 1 - standard.false_alarms / tests / 2;
    const auto freedom = static_cast<double>(family[0].before.size() + family[0].after.size() - 2);
    const Widths widths = {quantile(boost::math::normal(), level),
                           freedom > 0 ? quantile(boost::math::students_t(freedom), level) : 0};
    std::vector<Change> changes;
    changes.reserve(family.size());
    for (const Series& series : family) changes.push_back(change_of(series, widths, standard));
    return changes;
}

}  // namespace strobo::diff
