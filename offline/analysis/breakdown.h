#pragma once
// Costs summed by group, where a group is whatever a view has a row for: a function, a line, a caller, a branch.

#include <vector>

#include "offline/analysis/selection.h"

namespace strobo::analysis {

/// Puts each node of the call tree into one group, or none.
struct Grouping {
    static constexpr uint32_t kNone = UINT32_MAX;
    size_t size = 0;
    std::vector<uint32_t> of_node;
};

/// `group_of` takes a node that isn't a root.
template <class GroupOf>
Grouping group_nodes(const profile::Profile& profile, size_t size, const GroupOf& group_of) {
    Grouping grouping{size, std::vector<uint32_t>(profile.nodes.size(), Grouping::kNone)};
    for (profile::NodeId node = profile::Node::kFirst; node < profile.nodes.size(); ++node) {
        grouping.of_node[node] = group_of(node);
    }
    return grouping;
}

/// Groups are FunctionIds.
Grouping by_function(const Selection& selection);

/// One metric, by group.
struct Sums {
    profile::MetricId metric = profile::kCpuTime;
    std::vector<Tally> self;
    /// With everything that the group calls. A sample counts once, however often its stack holds the group.
    /// Empty where that has no meaning.
    std::vector<Tally> total;
    Tally selected;    ///< What shares are shares of.
    Tally unfiltered;  ///< The known total that the intervals of seconds and counts rest on.
    /// The group that is only `[start-up]`, if it has no count of this event: most can't be had for that time.
    uint32_t unmeasured = Grouping::kNone;
    /// By group: whether its total may be too low, since folded stacks have lost frames. Empty if none have.
    std::vector<bool> short_totals;

    /// By group: what lies on stacks that have a gap and don't show the group, which may yet be part of its total.
    std::vector<double> maybe_in_total;

    void take_self_as_total() {
        total = self;
        short_totals.clear();
        maybe_in_total.assign(self.size(), 0);
    }
    [[nodiscard]] Interval total_interval(uint32_t group, const Tally& whole) const;
    [[nodiscard]] bool lacks_total(uint32_t group) const { return !short_totals.empty() && short_totals[group]; }
};

/// The selected costs by node. Helper threads' sleep is left out.
std::vector<Tally> costs_by_node(const Selection& selection, profile::MetricId metric, Stacks stacks);

/// The selection's events whose amounts were recorded with their stacks, and not by a counter.
std::vector<profile::MetricId> events_with_stacks(const Selection& selection);

/// Without totals.
Sums self_sums(const Selection& selection, const Grouping& grouping, profile::MetricId metric);
/// Each of the selection's metrics, in their order, and then the time off the CPU. `self_stacks` is
/// Stacks::estimated where a node's group depends on its callers.
std::vector<Sums> all_sums(const Selection& selection, const Grouping& grouping, Stacks self_stacks);

}  // namespace strobo::analysis
