#include "runtime/counting/channel.h"

#include <algorithm>

namespace strobo::counting {

std::optional<Estimate> estimate(size_t event, std::span<const Channel> channels, std::span<const Delta> deltas,
                                 const std::function<bool(size_t)>& includes) {
    std::optional<Estimate> sum;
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
        if (delta.lost || (multiplexed && delta.running <= 0)) return std::nullopt;
        const double share = multiplexed ? static_cast<double>(delta.running) / static_cast<double>(delta.enabled) : 1;
        if (!sum) sum.emplace();
        sum->value += channel.weight * static_cast<double>(delta.value) / (channel.partial ? 1 : share);
        sum->counted_share = std::min(sum->counted_share, share);
    }
    // A difference of counters that were not read at one instant can come out below zero.
    if (sum) sum->value = std::max(sum->value, 0.0);
    return sum;
}

}  // namespace strobo::counting
