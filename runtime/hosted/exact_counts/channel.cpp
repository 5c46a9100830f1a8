#include "runtime/hosted/exact_counts/channel.h"

#include <algorithm>
#include <vector>

#include "runtime/safe/perf/scaling.h"

namespace strobo::exact {
namespace {

bool is_possible(const Channel& channel, const perf::Stretch& stretch, int64_t wall_ns) {
    // An uncore count has no such limit: energy comes in steps of 2^-32 J.
    if (channel.uncore) return stretch.count >= 0;
    return perf::count_is_possible(static_cast<double>(stretch.count),
                                   static_cast<double>(std::max(stretch.enabled, wall_ns)));
}

/// On a hybrid CPU, a term that follows a thread has one channel for each kind of core.
bool is_other_kind_of_core(const Channel& first, const Channel& other) {
    return first.cpu < 0 && other.cpu < 0 && other.event == first.event && other.term == first.term;
}

}  // namespace

Estimate estimate(size_t event, std::span<const Channel> channels, std::span<const Delta> deltas,
                  const std::function<bool(size_t)>& includes, int64_t wall_ns) {
    perf::WeightedSum sum;
    std::vector<perf::Stretch> kinds;
    for (size_t first = 0, end = 0; first < channels.size(); first = end) {
        const Channel& channel = channels[first];
        end = first + 1;
        if (channel.event != event || !includes(first)) continue;
        while (end < channels.size() && is_other_kind_of_core(channel, channels[end])) end++;
        kinds.clear();
        for (const Delta& delta : deltas.subspan(first, end - first)) {
            if (delta.lost) return {};
            kinds.push_back({delta.value, delta.enabled, delta.running});
        }
        perf::Stretch stretch = perf::across_cores(kinds);
        // No later stretch will correct this one, so clocks that disagree must not scale it down.
        stretch.enabled = std::max(stretch.enabled, stretch.running);
        if (!is_possible(channel, stretch, wall_ns)) return {.impossible = true};
        perf::ScaledCount count{};
        count.add(stretch, channel.partial);
        sum.add(channel.weight, count);
    }
    if (!sum.known()) return {};
    if (sum.value() < 0) return {.impossible = true};
    return {sum.value(), sum.counted_share()};
}

}  // namespace strobo::exact
