#pragma once
// The largest and the smallest of several figures that were each measured with noise. The largest measurement is a poor
// guide: among 10,000 equal figures it lies about four standard deviations too high. docs/tasks/parallel.md has the
// method.

#include <span>

namespace strobo::analysis {

/// Of a figure that is not negative.
struct Measurement {
    double value = 0;
    double variance = 0;
};

/// Estimates of the true extremes, which are the mean itself unless the measurements differ beyond their noise.
/// There must be at least one measurement.
double true_largest(std::span<const Measurement> measurements);
double true_smallest(std::span<const Measurement> measurements);

double mean_of(std::span<const Measurement> measurements);

}  // namespace strobo::analysis
