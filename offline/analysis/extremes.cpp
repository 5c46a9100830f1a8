// The measurements are explained by as few true levels as their noise allows: a mixture of normal distributions with
// known variances, which gains a level only if that makes them much more likely. The outermost level is the extreme.

#include "offline/analysis/extremes.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace strobo::analysis {
namespace {

/// The rise in log-likelihood that earns a level. Two measurements must then differ by 3.1 standard deviations of their
/// difference, and one of 10,000 must lie 5.2 from the rest.
constexpr double kPriceOfLevel = 3.5;
/// In standard deviations. A measurement that is further than this from the outermost says nothing about it.
constexpr double kReach = 10;
constexpr double kBinWidth = 0.125;
constexpr size_t kMostLevels = 8;

/// Measurements that are close together. Positions are square roots, on which scale the noise of a count has no long
/// upper tail, and are negated when the smallest is sought.
struct Bin {
    double position, variance;
    double count;
    double sum;  ///< Of the values as they were measured.
};

struct Level {
    double position, share;
    double value = 0;  ///< The mean of the measurements that it explains.
};

struct Mixture {
    std::vector<Level> levels;
    double log_likelihood = -std::numeric_limits<double>::infinity();
};

/// One for each measurement, outermost first.
std::vector<Bin> near_the_extreme(std::span<const Measurement> measurements, double sign) {
    constexpr double kLeastVariance = 1e-18;
    std::vector<Bin> bins;
    for (const auto& [value, variance] : measurements) {
        const double scaled = variance > 0 ? variance / (4 * std::max(value, std::sqrt(variance))) : 0;
        bins.push_back({sign * std::sqrt(std::max(value, 0.0)), std::max(scaled, kLeastVariance), 1, value});
    }
    const Bin outermost = std::ranges::max(bins, {}, &Bin::position);
    std::erase_if(bins, [&](const Bin& bin) {
        return outermost.position - bin.position > kReach * std::sqrt(std::max(bin.variance, outermost.variance));
    });
    std::ranges::sort(bins, std::greater{}, &Bin::position);
    return bins;
}

/// Keeps the cost of a fit the same for any number of measurements.
std::vector<Bin> merge_close(const std::vector<Bin>& singles) {
    double usual_variance = 0;
    for (const Bin& single : singles) usual_variance += single.variance / static_cast<double>(singles.size());
    std::vector<Bin> bins;
    double edge = 0;
    for (const Bin& single : singles) {
        if (bins.empty() || single.position < edge) {
            bins.push_back({});
            edge = single.position - kBinWidth * std::sqrt(usual_variance);
        }
        Bin& bin = bins.back();
        bin = {bin.position + single.position, bin.variance + single.variance, bin.count + 1, bin.sum + single.sum};
    }
    for (Bin& bin : bins) {
        bin.position /= bin.count;
        // A variance is itself estimated from the samples, and is too low just where they were lucky.
        bin.variance = std::max(bin.variance / bin.count, usual_variance);
    }
    return bins;
}

/// But for a factor that is the same for every level.
double density_of(const Bin& bin, const Level& level) {
    const double distance = bin.position - level.position;
    return level.share * std::exp(-distance * distance / (2 * bin.variance)) + std::numeric_limits<double>::min();
}

double density_of(const Bin& bin, const Mixture& mixture) {
    double density = 0;
    for (const Level& level : mixture.levels) density += density_of(bin, level);
    return density;
}

/// By expectation and maximisation.
void fit_levels(Mixture& mixture, const std::vector<Bin>& bins, double count) {
    constexpr int kMostRounds = 200;
    constexpr double kSettled = 0.002;
    struct Sums {
        double count, precision, position, value;
    };
    for (int round = 0; round < kMostRounds; ++round) {
        std::vector<Sums> sums(mixture.levels.size());
        double log_likelihood = 0;
        for (const Bin& bin : bins) {
            const double density = density_of(bin, mixture);
            log_likelihood += bin.count * std::log(density);
            for (size_t i = 0; i < sums.size(); ++i) {
                const double share = density_of(bin, mixture.levels[i]) / density;
                sums[i].count += share * bin.count;
                sums[i].precision += share * bin.count / bin.variance;
                sums[i].position += share * bin.count / bin.variance * bin.position;
                sums[i].value += share * bin.sum;
            }
        }
        for (size_t i = 0; i < sums.size(); ++i) {
            const Sums& sum = sums[i];
            mixture.levels[i] = {sum.position / sum.precision, sum.count / count, sum.value / sum.count};
        }
        const double gain = log_likelihood - mixture.log_likelihood;
        mixture.log_likelihood = log_likelihood;
        if (gain < kSettled) return;
    }
}

/// Where a new level would raise the likelihood fastest.
double least_explained_position(const Mixture& mixture, const std::vector<Bin>& bins) {
    std::vector<double> weights;
    for (const Bin& bin : bins) weights.push_back(bin.count / density_of(bin, mixture));
    const auto slope_at = [&](const Bin& place) {
        double slope = 0;
        for (size_t i = 0; i < bins.size(); ++i) slope += weights[i] * density_of(bins[i], Level{place.position, 1});
        return slope;
    };
    std::vector<double> slopes(bins.size());
    std::ranges::transform(bins, slopes.begin(), slope_at);
    return bins[std::ranges::max_element(slopes) - slopes.begin()].position;
}

double true_extreme(std::span<const Measurement> measurements, double sign) {
    if (measurements.size() == 1) return measurements[0].value;
    const std::vector<Bin> singles = near_the_extreme(measurements, sign);
    const std::vector<Bin> bins = merge_close(singles);
    const auto count = static_cast<double>(singles.size());
    Mixture best{{{bins.front().position, 1}}};
    fit_levels(best, bins, count);
    while (best.levels.size() < std::min(kMostLevels, bins.size())) {
        Mixture richer{best.levels};
        const double share = 1 / static_cast<double>(best.levels.size() + 1);
        for (Level& level : richer.levels) level.share *= 1 - share;
        richer.levels.push_back({least_explained_position(best, bins), share});
        fit_levels(richer, bins, count);
        if (!(richer.log_likelihood > best.log_likelihood + kPriceOfLevel)) break;
        best = std::move(richer);
    }
    const double extreme = std::ranges::max(best.levels, {}, &Level::position).value;

    // Thousands of measurements show even a slight flaw in the model of their noise as a second level.
    double variance = 0;
    for (const Measurement& measurement : measurements) variance += measurement.variance;
    const double least_telling = std::sqrt(variance / static_cast<double>(measurements.size())) / 2;
    const double mean = mean_of(measurements);
    return sign * (extreme - mean) > least_telling ? extreme : mean;
}

}  // namespace

double true_largest(std::span<const Measurement> measurements) { return true_extreme(measurements, 1); }

double true_smallest(std::span<const Measurement> measurements) { return true_extreme(measurements, -1); }

double mean_of(std::span<const Measurement> measurements) {
    double sum = 0;
    for (const Measurement& measurement : measurements) sum += measurement.value;
    return sum / static_cast<double>(measurements.size());
}

}  // namespace strobo::analysis
