#include "offline/analysis/lost_frames.h"

namespace strobo::analysis {

std::vector<bool> nodes_with_lost_frames(const profile::Profile& profile) {
    std::vector<bool> lost;
    for (profile::NodeId node = profile::Node::kFirst; node < profile.nodes.size(); ++node) {
        const bool is_mark = profile.function_at(node).marker == profile::Marker::unknown_callers;
        if (is_mark) lost.resize(profile.nodes.size());
        if (!lost.empty()) lost[node] = is_mark || lost[profile.nodes[node].parent];
    }
    return lost;
}

double seconds_maybe_under_function(const Selection& selection) {
    if (selection.filters().function.empty()) return 0;
    const profile::Profile& profile = selection.profile();
    const std::vector<bool> lost = nodes_with_lost_frames(profile);
    if (lost.empty()) return 0;
    const CostFilter by_function(profile, {.function = selection.filters().function});
    double seconds = 0;
    for (const uint32_t id : selection.threads()) {
        for (const profile::Cost& cost : profile.threads[id].costs) {
            const bool counts = cost.metric == profile::kCpuTime ||
                                (cost.metric == profile::kOffCpuTime && selection.time() == profile::kWallTime);
            if (counts && lost[cost.node] && !by_function.keeps_place(cost)) seconds += cost.value;
        }
    }
    return seconds;
}

}  // namespace strobo::analysis
