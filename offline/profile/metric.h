#pragma once
// What a profile measures. Views and exports ask a metric for its unit and how it combines, and never go by its number.

#include <cstdint>
#include <string>
#include <vector>

namespace strobo::profile {

using MetricId = uint8_t;  ///< Indexes Profile::metrics.

enum class Unit : uint8_t { seconds, count, bytes };

/// How a metric's costs become one figure.
enum class Combine : uint8_t {
    sum,
    /// The costs are levels, such as the memory held. Those of one process in one slice of time add up to its level
    /// then. A set of threads has the figure of the process and slice where that is highest. A reader must therefore
    /// never add up such costs from different slices or processes.
    peak,
};

struct Metric {
    enum class Source : uint8_t {
        clock,    ///< A thread's own time, on or off the CPU. Any other metric is called an event.
        counter,  ///< A counter of the kernel's or the CPU's, placed in the code by overflows or by deltas.
        stacks,   ///< Each amount was recorded with the stack that caused it.
    };

    std::string name;
    Unit unit = Unit::count;
    Combine combine = Combine::sum;
    Source source = Source::counter;
    /// Some threads have no overflows of this counter. Their costs are then the deltas between timer samples, at those
    /// samples' nodes, which is right only for long-running functions.
    bool by_deltas = false;
    double counted_share = 1;  ///< Below 1 when the counter was multiplexed and scaled.
    /// An amount, such as the bytes written. It has a view of its own, and is in the others only if it is asked for.
    bool on_request = false;

    [[nodiscard]] bool is_clock() const { return source == Source::clock; }
};

/// Every profile's table begins with the clocks.
constexpr MetricId kCpuTime = 0;
constexpr MetricId kOffCpuTime = 1;
/// The sum of the other two, without helper threads' sleep. No cost is stored under it.
constexpr MetricId kWallTime = 2;

inline std::vector<Metric> clock_metrics() {
    const auto clock = [](const char* name) {
        return Metric{.name = name, .unit = Unit::seconds, .source = Metric::Source::clock};
    };
    return {clock("CPU time"), clock("off-CPU time"), clock("wall time")};
}

constexpr size_t kMaxEvents = 128;  ///< Over all processes, which need not count the same ones.

}  // namespace strobo::profile
