#include "offline/analysis/poisson_interval.h"

#include <algorithm>
#include <cmath>

namespace strobo::analysis {
namespace {

/// Of the gamma distribution with this mean and variance, `deviations` out, by Wilson and Hilferty's approximation.
double gamma_quantile(double mean, double variance, double deviations) {
    if (mean <= 0) return 0;
    const double spread = variance / (9 * mean * mean);
    return mean * std::pow(std::max(1 - spread + deviations * std::sqrt(spread), 0.0), 3);
}

}  // namespace

Interval poisson_interval(const Tally& part, double usual_weight) {
    constexpr double kDeviations = 1.959964;
    const double sampled = std::max(part.sampled(), 0.0);
    const double weight = std::max(sampled > 0 ? part.squares / sampled : 0, usual_weight);
    // For equal weights these are the exact limits of a Poisson count.
    const double low = gamma_quantile(sampled, part.squares, -kDeviations);
    const double high = gamma_quantile(sampled + weight, part.squares + weight * weight, kDeviations);
    return {std::min(part.exact + low, part.value), std::max(part.exact + high, part.value)};
}

}  // namespace strobo::analysis
