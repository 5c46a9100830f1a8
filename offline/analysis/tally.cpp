#include "offline/analysis/tally.h"

#include <algorithm>
#include <cmath>

#include "offline/analysis/poisson_interval.h"

namespace strobo::analysis {
namespace {

constexpr double kZ95 = 1.959964;

/// How many samples of equal weight would pin the part's share as well as these do.
double effective_samples(const Tally& part, const Tally& whole, double share) {
    const double squared_total = whole.sampled() * whole.sampled();
    const double variance = variance_of(part, whole) / squared_total;
    const double of_the_whole = squared_total / whole.squares;
    constexpr double kRoundingError = 1e-12;
    if (variance <= 0 || share * (1 - share) < kRoundingError) return of_the_whole;
    return share * (1 - share) / variance;
}

Interval wilson_interval(double share, double samples) {
    const double pull = kZ95 * kZ95 / samples;
    const double middle = (share + pull / 2) / (1 + pull);
    const double half = std::sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull);
    return {std::clamp(middle - half, 0.0, share), std::clamp(middle + half, share, 1.0)};
}

/// Ticks in the kernel weigh far more than the samples of a fast task-clock, and a part or the rest can have missed all
/// of them. So each end also allows for what Wilson's interval gives to none of those ticks. And it allows for a part
/// that bears none of the signals' cost, or twice as much as the rest.
Interval with_flaws_of_clocks(Interval shares, double share, const Tally& whole) {
    const double missed = wilson_interval(0, std::max(whole.coarse_samples, 0.1)).high * whole.coarse / whole.sampled();
    const double uneven = share * (1 - share) * whole.signals / whole.sampled();
    return {std::max(share - std::hypot(share - shares.low, missed * share, uneven), 0.0),
            std::min(share + std::hypot(shares.high - share, missed * (1 - share), uneven), 1.0)};
}

Interval interval_by_chance(const Tally& part, const Tally& whole) {
    if (whole.has_open_total && whole.sampled() > 0) return poisson_interval(part, whole.squares / whole.sampled());
    const bool measured_exactly = part.samples == 0 && part.exact != 0 && !part.has_waited;
    if (measured_exactly) return {part.value, part.value};
    const double unseen = std::max(whole.unseen - part.unseen, 0.0) +
                          std::min(std::max(whole.exposed - part.exposed, 0.0), whole.doubtful);
    if (whole.sampled() <= 0 || whole.squares <= 0) return {part.value, part.value + unseen};
    const double share = std::clamp(part.sampled() / whole.sampled(), 0.0, 1.0);
    const Interval shares =
        with_flaws_of_clocks(wilson_interval(share, effective_samples(part, whole, share)), share, whole);
    const double low = std::max(shares.low * whole.sampled() - std::min(part.exposed, whole.doubtful), 0.0);
    const double high = shares.high * whole.sampled();
    // On the wall clock, what chance or doubt has moved takes its queuing along.
    const double stretch = whole.has_waited ? 1 + whole.queued / whole.sampled() : 1;
    return {std::min(std::max(part.value - stretch * (part.sampled() - low), 0.0), part.value),
            std::clamp(part.value + stretch * (high - part.sampled()) + unseen, part.value,
                       std::max(whole.value, part.value))};
}

}  // namespace

double variance_of(const Tally& part, const Tally& whole) {
    if (whole.sampled() <= 0 || part.sampled() <= 0) return 0;
    if (whole.has_open_total) return part.squares;
    const double share = std::clamp(part.sampled() / whole.sampled(), 0.0, 1.0);
    const double outside = std::max(whole.squares - part.squares, 0.0);
    // A part with few samples may have missed the heavy ones by chance, so its weights lean on the whole's.
    const double usual_weight = whole.squares / whole.sampled();
    const double weight = (part.squares + usual_weight * usual_weight) / (part.sampled() + usual_weight);
    return (1 - share) * (1 - share) * weight * part.sampled() + share * share * outside;
}

Interval with_guesses(Interval interval, const Tally& part, const Tally& whole) {
    if (whole.guessed <= 0) return interval;
    const double high = std::min(interval.high + std::max(whole.guessed - part.guessed, 0.0), whole.value);
    return {std::max(interval.low - part.guessed, 0.0), std::max(interval.high, high)};
}

Interval interval_of(const Tally& part, const Tally& whole) {
    return with_guesses(interval_by_chance(part, whole), part, whole);
}

}  // namespace strobo::analysis
