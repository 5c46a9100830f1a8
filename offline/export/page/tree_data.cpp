// The flame graph's call tree, in which a function's lines are one frame.

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "offline/export/page/page_data.h"

namespace strobo::exports::page {
namespace {

using profile::Node;

constexpr size_t kMostFrames = 30'000;
constexpr size_t kMostFrameAmounts = 100'000;

/// Frame 0 holds everything, and a parent comes before its children.
class FrameTree {
public:
    explicit FrameTree(const Context& context) : frame_of_node_(context.profile.nodes.size()) {
        for (const profile::NodeId root : {Node::kCutRoot, Node::kStacklessRoot}) {
            frame_of_node_[root] = child(0, context.selection.function_of(root));
        }
        for (profile::NodeId node = Node::kFirst; node < frame_of_node_.size(); ++node) {
            frame_of_node_[node] =
                child(frame_of_node_[context.selection.parent_of(node)], context.selection.function_of(node));
        }
    }

    [[nodiscard]] analysis::Sums sums(const analysis::Selection& selection, profile::MetricId metric) const {
        analysis::Sums sums{.metric = metric, .self = std::vector<analysis::Tally>(parents.size())};
        const auto costs = analysis::costs_by_node(selection, metric, analysis::Stacks::estimated);
        for (size_t node = 0; node < costs.size(); ++node) sums.self[frame_of_node_[node]] += costs[node];
        sums.total = sums.self;
        for (size_t frame = parents.size() - 1; frame > 0; --frame) sums.total[parents[frame]] += sums.total[frame];
        sums.selected = sums.total[0];
        return sums;
    }

    std::vector<uint32_t> parents = {0};
    std::vector<profile::FunctionId> functions = {0};

private:
    uint32_t child(uint32_t parent, profile::FunctionId function) {
        const auto [entry, added] = children_.try_emplace({parent, function}, parents.size());
        if (added) {
            parents.push_back(parent);
            functions.push_back(function);
        }
        return entry->second;
    }

    std::vector<uint32_t> frame_of_node_;
    std::map<std::pair<uint32_t, profile::FunctionId>, uint32_t> children_;
};

Json amounts_by_metric(const Context& context, std::span<const analysis::Sums> all_sums,
                       std::vector<analysis::Tally> analysis::Sums::*figure, std::span<const uint32_t> frames) {
    Json by_metric = Json::array();
    for (const analysis::Sums& sums : all_sums) {
        Json& amounts = by_metric.emplace_back(Json::array());
        for (const uint32_t frame : frames)
            amounts.push_back(context.amount_of((sums.*figure)[frame].value, sums.metric));
    }
    return by_metric;
}

}  // namespace

Json tree_data(Context& context) {
    const FrameTree tree(context);
    std::vector<analysis::Sums> sums;
    for (const profile::MetricId metric : context.metrics) sums.push_back(tree.sums(context.selection, metric));
    std::vector<double> shares;
    for (uint32_t frame = 0; frame < tree.parents.size(); ++frame) shares.push_back(prominence(sums, frame));
    // No frame outweighs its parent or comes before it, so those that are kept still form a tree.
    const std::vector<bool> kept = greatest(shares, std::min(kMostFrames, kMostFrameAmounts / sums.size()));

    std::vector<uint32_t> frames = {0};
    std::vector<size_t> indexes(tree.parents.size());
    Json parents = Json::array({0});
    Json functions = Json::array({-1});
    double widest_left_out = 0;
    for (uint32_t frame = 1; frame < tree.parents.size(); ++frame) {
        if (!kept[frame]) widest_left_out = std::max(widest_left_out, shares[frame]);
        if (!kept[frame] || shares[frame] <= 0) continue;
        indexes[frame] = frames.size();
        frames.push_back(frame);
        parents.push_back(indexes[tree.parents[frame]]);
        functions.push_back(context.list(tree.functions[frame]));
    }
    return {{"parents", std::move(parents)},
            {"functions", std::move(functions)},
            {"totals", amounts_by_metric(context, sums, &analysis::Sums::total, frames)},
            {"selves", amounts_by_metric(context, sums, &analysis::Sums::self, frames)},
            {"widestLeftOut", widest_left_out}};
}

}  // namespace strobo::exports::page
