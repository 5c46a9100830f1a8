#pragma once

#include <array>
#include <deque>
#include <optional>
#include <unordered_map>

#include "offline/call_tree/stack_rules.h"
#include "offline/profile/builder.h"

namespace strobo::call_tree {

/// Grows a profile's call tree from recorded stacks. Each distinct stack is shaped once, however many ranks have it.
class CallTree {
public:
    /// A recorded stack. The first three are the empty ones, numbered as the profile's roots are.
    using Path = uint32_t;
    using StepId = uint32_t;
    static constexpr StepId kCollectorStep = 0, kBoundaryStep = 1, kUnknownStep = 2;

    struct Place {
        profile::NodeId node;
        profile::Activity activity;
    };

    explicit CallTree(profile::Builder& builder);

    /// `site` must outlive this object.
    StepId step(const symbols::Site& site);
    Path extend(Path callers, StepId step);
    Place place(Path path, format::OpenMpState state);

private:
    struct PathEnd {
        Path callers;
        StepId step;
        std::array<Place, 4> places{};  ///< By OpenMP state. Node 0 until worked out.
    };

    profile::NodeId add_nodes(profile::NodeId root, const Shape& shape);
    const std::vector<profile::LocationId>& locations_of(const symbols::Site& site, const symbols::Site* caller);

    profile::Builder& builder_;
    std::deque<Step> steps_;
    std::unordered_map<const symbols::Site*, StepId> step_ids_;
    std::vector<PathEnd> paths_;
    std::unordered_map<uint64_t, Path> path_ids_;
    /// By a site, and by its caller's if its name depends on that.
    std::map<std::pair<const symbols::Site*, const symbols::Site*>, std::vector<profile::LocationId>> locations_;
};

}  // namespace strobo::call_tree
