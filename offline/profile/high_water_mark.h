#pragma once
// The course of a process's resident memory. Its costs are the levels of a high-water mark, one for each slice in which
// that rose, and lie on the process's first thread. The reader and the analysis must agree on how it is thinned.

#include "offline/profile/profile.h"

namespace strobo::profile {

inline bool is_resident_memory(const Metric& metric) { return metric.on_request && metric.name == "resident"; }

/// Keeps the peak, and each level that is a sixteenth of that above the one kept before. The costs are in the order of
/// their slices. Thinning them again changes nothing.
inline void thin_resident_memory(std::vector<Cost>& costs, MetricId resident) {
    double peak = 0;
    for (const Cost& cost : costs) peak = cost.metric == resident && cost.value > peak ? cost.value : peak;
    double kept = 0;
    const size_t dropped = std::erase_if(costs, [&](const Cost& cost) {
        if (cost.metric != resident) return false;
        if (cost.value < kept + peak / 16 && (cost.value < peak || kept == peak)) return true;
        kept = cost.value;
        return false;
    });
    if (dropped > 0) costs.shrink_to_fit();
}

}  // namespace strobo::profile
