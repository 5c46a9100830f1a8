#include "offline/analysis/breakdown.h"

#include <algorithm>
#include <utility>

#include "offline/analysis/lost_frames.h"

namespace strobo::analysis {
namespace {

/// By node: whether it is in a group that none of its ancestors is in.
std::vector<bool> outermost_nodes(const Selection& selection, const Grouping& grouping) {
    using profile::NodeId;
    constexpr NodeId kNoNode = 0;  // A root is nobody's child or sibling.
    const auto count = static_cast<NodeId>(selection.profile().nodes.size());
    std::vector<NodeId> next_child(count, kNoNode);
    std::vector<NodeId> sibling(count, kNoNode);
    for (NodeId node = profile::Node::kFirst; node < count; ++node) {
        sibling[node] = std::exchange(next_child[selection.parent_of(node)], node);
    }
    std::vector<bool> outermost(count);
    std::vector<bool> on_path(grouping.size);
    const auto enter = [&](NodeId node) {
        const uint32_t group = grouping.of_node[node];
        if (group != Grouping::kNone && !on_path[group]) outermost[node] = on_path[group] = true;
    };
    for (NodeId root = 0; root < std::min(count, profile::Node::kFirst); ++root) {
        enter(root);
        for (NodeId node = root;;) {
            if (const NodeId child = next_child[node]; child != kNoNode) {
                next_child[node] = sibling[child];
                enter(node = child);
                continue;
            }
            if (outermost[node]) on_path[grouping.of_node[node]] = false;
            if (node == root) break;
            node = selection.parent_of(node);
        }
    }
    return outermost;
}

Sums sums_of_nodes(const Selection& selection, const Grouping& grouping, profile::MetricId metric,
                   const std::vector<Tally>& nodes) {
    Sums sums{.metric = metric, .self = std::vector<Tally>(grouping.size)};
    for (size_t node = 0; node < nodes.size(); ++node) {
        sums.selected += nodes[node];
        if (grouping.of_node[node] != Grouping::kNone) sums.self[grouping.of_node[node]] += nodes[node];
    }
    if (const auto start_up = selection.start_up_node();
        start_up && selection.is_event(metric) && nodes[*start_up].empty()) {
        const uint32_t group = grouping.of_node[*start_up];
        if (std::ranges::count(grouping.of_node, group) == 1) sums.unmeasured = group;
    }
    sums.unfiltered = selection.filters_costs() ? selection.unfiltered(metric) : sums.selected;
    return sums;
}

std::vector<Tally> totals_of_nodes(const Selection& selection, const Grouping& grouping,
                                   const std::vector<bool>& outermost, std::vector<Tally> nodes) {
    std::vector<Tally> totals(grouping.size);
    for (size_t node = nodes.size(); node-- > 0;) {
        if (outermost[node]) totals[grouping.of_node[node]] += nodes[node];
        if (node >= profile::Node::kFirst) nodes[selection.parent_of(node)] += nodes[node];
    }
    return totals;
}

/// For each group, the sum of `weight_of(node)` over the stacks that don't pass through it.
template <typename WeightOf>
std::vector<double> weights_elsewhere(const Selection& selection, const Grouping& grouping,
                                      const std::vector<bool>& outermost, WeightOf weight_of) {
    std::vector<Tally> weights(selection.profile().nodes.size());
    double all = 0;
    for (size_t node = 0; node < weights.size(); ++node) all += weights[node].value = weight_of(node);
    std::vector<double> elsewhere(grouping.size);
    if (all <= 0) return elsewhere;
    std::ranges::transform(totals_of_nodes(selection, grouping, outermost, std::move(weights)), elsewhere.begin(),
                           [&](const Tally& passing) { return std::max(all - passing.value, 0.0); });
    return elsewhere;
}

}  // namespace

Interval Sums::total_interval(uint32_t group, const Tally& whole) const {
    Interval interval = interval_of(total[group], whole);
    // An exact row, such as [start-up], calls nothing.
    if (interval.high > interval.low)
        interval.high = std::max(interval.high, std::min(interval.high + maybe_in_total[group], whole.value));
    return interval;
}

Grouping by_function(const Selection& selection) {
    return group_nodes(selection.profile(), selection.profile().functions.size(),
                       [&](profile::NodeId node) { return selection.function_of(node); });
}

std::vector<Tally> costs_by_node(const Selection& selection, profile::MetricId metric, Stacks stacks) {
    std::vector<Tally> nodes(selection.profile().nodes.size());
    for (const uint32_t thread : selection.threads()) {
        if (metric == profile::kOffCpuTime && selection.profile().threads[thread].helper) continue;
        for (const Charge& charge : selection.charges(thread, metric, stacks)) nodes[charge.node] += charge.tally;
    }
    return nodes;
}

std::vector<profile::MetricId> events_with_stacks(const Selection& selection) {
    std::vector<profile::MetricId> events = selection.metrics();
    std::erase_if(events,
                  [&](auto metric) { return selection.about(metric).source != profile::Metric::Source::stacks; });
    return events;
}

Sums self_sums(const Selection& selection, const Grouping& grouping, profile::MetricId metric) {
    return sums_of_nodes(selection, grouping, metric, costs_by_node(selection, metric, Stacks::as_recorded));
}

std::vector<Sums> all_sums(const Selection& selection, const Grouping& grouping, Stacks self_stacks) {
    const std::vector<bool> outermost = outermost_nodes(selection, grouping);
    const std::vector<bool> lost = nodes_with_lost_frames(selection.profile());
    std::vector<profile::MetricId> metrics = selection.metrics();
    metrics.push_back(profile::kOffCpuTime);
    std::vector<Sums> all;
    for (const profile::MetricId metric : metrics) {
        std::vector<Tally> nodes = costs_by_node(selection, metric, self_stacks);
        Sums& sums = all.emplace_back(sums_of_nodes(selection, grouping, metric, nodes));
        if (self_stacks != Stacks::estimated && selection.estimates_stacks(metric)) {
            nodes = costs_by_node(selection, metric, Stacks::estimated);
        }
        if (!lost.empty()) {
            // A group's total is whole only if every stack that has lost frames is still known to pass through it.
            const auto missed = weights_elsewhere(selection, grouping, outermost, [&](size_t node) {
                return lost[node] && !nodes[node].empty() ? 1 : 0;
            });
            sums.short_totals.assign(missed.begin(), missed.end());
        }
        sums.maybe_in_total = weights_elsewhere(selection, grouping, outermost, [&](size_t node) {
            return selection.root_of(node) == profile::Node::kCutRoot ? nodes[node].value : 0;
        });
        sums.total = totals_of_nodes(selection, grouping, outermost, std::move(nodes));
    }
    return all;
}

}  // namespace strobo::analysis
