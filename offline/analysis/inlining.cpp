#include "offline/analysis/inlining.h"

#include <numeric>

namespace strobo::analysis {

std::vector<profile::NodeId> physical_nodes(const profile::Profile& profile) {
    std::vector<profile::NodeId> physical(profile.nodes.size());
    std::iota(physical.begin(), physical.end(), 0);
    for (profile::NodeId id = profile::Node::kFirst; id < physical.size(); ++id) {
        const profile::NodeId parent = profile.nodes[id].parent;
        if (parent >= profile::Node::kFirst && profile.frame_at(id).inlined()) physical[id] = physical[parent];
    }
    return physical;
}

std::vector<profile::FrameKind> frame_kinds_by_function(const profile::Profile& profile) {
    std::vector<profile::FrameKind> kinds(profile.functions.size(), profile::FrameKind::inlined);
    for (const profile::Frame& frame : profile.frames) {
        if (!frame.inlined()) kinds[frame.function] = frame.kind;
    }
    return kinds;
}

void fold_inlined_frames(profile::Profile& profile) {
    const std::vector<profile::NodeId> physical = physical_nodes(profile);
    for (profile::Node& node : profile.nodes) node.parent = physical[node.parent];
    for (profile::Thread& thread : profile.threads) {
        for (profile::Cost& cost : thread.costs) cost.node = physical[cost.node];
        if (thread.last_place) thread.last_place->node = physical[thread.last_place->node];
    }
}

}  // namespace strobo::analysis
