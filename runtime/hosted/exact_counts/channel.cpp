#include "runtime/hosted/exact_counts/channel.h"

#include <algorithm>

namespace strobo::exact {
namespace {

bool is_possible(const Channel& channel, const Delta& delta, int64_t wall_ns) {
    // An uncore count has no such limit: energy comes in steps of 2^-32 J.
    if (channel.uncore) return delta.value >= 0;
    return perf::count_is_possible(static_cast<double>(delta.value),
                                   static_cast<double>(std::max(delta.enabled, wall_ns)));
}

/// The counters of a difference are not read at one instant, so a true zero can come out a little lower.
bool is_zero_within_skew(double difference, double sum_of_positive_terms) {
    constexpr double kEventsBetweenReads = 1000;
    return -difference <= kEventsBetweenReads + sum_of_positive_terms / 1000;
}

}  // namespace

Estimate estimate(size_t event, std::span<const Channel> channels, std::span<const Delta> deltas,
                  const std::function<bool(size_t)>& includes, int64_t wall_ns) {
    Estimate sum;
    double positive_terms = 0;
    for (size_t index = 0; index < channels.size(); index++) {
        const Channel& channel = channels[index];
        if (channel.event != event || !includes(index)) continue;
        Delta delta = deltas[index];
        // On a hybrid CPU a thread runs on one kind of core at a time, so those channels share the enabled time.
        while (channel.cpu < 0 && index + 1 < channels.size() && channels[index + 1].event == event &&
               channels[index + 1].term == channel.term && channels[index + 1].cpu < 0) {
            const Delta& other = deltas[++index];
            delta = {delta.value + other.value, std::max(delta.enabled, other.enabled), delta.running + other.running,
                     delta.lost || other.lost};
        }
        const bool multiplexed = delta.running < delta.enabled;
        if (delta.lost || (multiplexed && delta.running <= 0)) return {};
        if (!is_possible(channel, delta, wall_ns)) return {.impossible = true};
        const double share = multiplexed ? static_cast<double>(delta.running) / static_cast<double>(delta.enabled) : 1;
        const double term = channel.weight * static_cast<double>(delta.value) / (channel.partial ? 1 : share);
        sum.value = sum.value.value_or(0) + term;
        positive_terms += std::max(term, 0.0);
        sum.counted_share = std::min(sum.counted_share, share);
    }
    if (sum.value && *sum.value < 0) {
        if (!is_zero_within_skew(*sum.value, positive_terms)) return {.impossible = true};
        sum.value = 0;
    }
    return sum;
}

}  // namespace strobo::exact
