#pragma once
// Exact counting, shared by `strobo stat` and libstrobo. An event is a weighted sum of channels.
// runtime/safe/perf/scaling.h has the arithmetic, which the collector uses too.

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "runtime/safe/perf/reading.h"

namespace strobo::exact {

/// One counter, whichever source reads it.
struct Channel {
    size_t event = 0;
    size_t term = 0;
    double weight = 1;
    int cpu = -1;          ///< -1 for a counter that follows a thread or a program.
    bool uncore = false;   ///< It counts the socket or die of `cpu`.
    bool partial = false;  ///< Some kinds of core lack it, so a thread's time without it says nothing of the rest.
    std::string box;       ///< The uncore PMU that it belongs to.
};

/// What a channel has counted over one or more stretches of time.
struct Delta {
    int64_t value = 0, enabled = 0, running = 0;
    bool lost = false;  ///< A reading failed.

    void add(const std::optional<perf::Reading>& before, const std::optional<perf::Reading>& after) noexcept {
        if (!before || !after) {
            lost = true;
            return;
        }
        value += static_cast<int64_t>(after->value - before->value);
        enabled += static_cast<int64_t>(after->enabled - before->enabled);
        running += static_cast<int64_t>(after->running - before->running);
    }
};

struct Estimate {
    std::optional<double> value;
    double counted_share = 1;  ///< Below 1 if the event was multiplexed; `value` is then scaled up.
    bool impossible = false;   ///< The reason that `value` is missing is `kImpossibleCount`.
};

inline constexpr char kImpossibleCount[] = "its count is impossible: negative, or far more than the time allows";

/// The event's count over the channels whose index `includes` takes. Missing if it has none of them, or if one was
/// lost, never had a counter or counted the impossible. The channels of one term must be neighbours. `wall_ns` is the
/// time that the deltas cover, for channels that are read in user space: their own times lag.
Estimate estimate(size_t event, std::span<const Channel> channels, std::span<const Delta> deltas,
                  const std::function<bool(size_t)>& includes, int64_t wall_ns = 0);

}  // namespace strobo::exact
