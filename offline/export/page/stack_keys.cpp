#include "offline/export/page/stack_keys.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "offline/analysis/breakdown.h"
#include "offline/analysis/inlining.h"

namespace strobo::exports::page {
namespace {

using profile::NodeId;

constexpr size_t kMostTreeNodes = 60'000;

/// The nodes that have costs of their own, by their greatest share of any metric.
std::vector<NodeId> nodes_by_prominence(const analysis::Selection& selection,
                                        std::span<const profile::MetricId> metrics) {
    std::vector<double> shares(selection.profile().nodes.size());
    for (const profile::MetricId metric : metrics) {
        const bool is_level = selection.about(metric).combine == profile::Combine::peak;
        std::vector<double> values(shares.size());
        double all = 0;
        for (const uint32_t thread : selection.threads()) {
            for (const analysis::Charge& charge :
                 is_level ? selection.levels(thread, metric)
                          : selection.charges(thread, metric, analysis::Stacks::as_recorded)) {
                values[charge.node] += std::abs(charge.tally.value);
                all += std::abs(charge.tally.value);
            }
        }
        for (NodeId node = 0; node < shares.size() && all > 0; ++node)
            shares[node] = std::max(shares[node], values[node] / all);
    }
    std::vector<NodeId> nodes;
    for (NodeId node = profile::Node::kFirst; node < shares.size(); ++node) {
        if (shares[node] > 0) nodes.push_back(node);
    }
    std::ranges::stable_sort(nodes, std::greater{}, [&](NodeId node) { return shares[node]; });
    return nodes;
}

/// Packs a figure of each item.
template <class Items, class Figure>
Json packed_column(Packer& packer, const Items& items, const Figure& figure) {
    std::vector<int64_t> numbers;
    numbers.reserve(items.size());
    for (const auto& item : items) numbers.push_back(static_cast<int64_t>(figure(item)));
    return packer.add(numbers);
}

}  // namespace

PageTree::PageTree(Context& context, Excerpts& excerpts, bool own)
    : context_(context),
      excerpts_(excerpts),
      shown_(context.profile, {!context.selection.filters().offsets, own, !context.selection.filters().native}) {
    nodes_.push_back({0, kLeftOutFunction, -1, 0});
    for (const NodeId root : {profile::Node::kCutRoot, profile::Node::kStacklessRoot})
        nodes_.push_back({0, static_cast<int64_t>(context.list(context.selection.function_of(root))), -1, 0});
    nodes_.push_back({0, kLeftOutFunction, -1, 0});
    for (std::vector<uint32_t>& added : added_) added.resize(context.profile.nodes.size());
}

uint32_t PageTree::add(NodeId node, bool with_lines) {
    std::vector<uint32_t>& added = added_.at(with_lines ? 1 : 0);
    std::vector<NodeId> path;
    for (; node >= profile::Node::kFirst && added[node] == 0; node = shown_.parent_of(context_.profile, node))
        path.push_back(node);
    uint32_t index = node < profile::Node::kFirst ? node : added[node];
    for (; !path.empty(); path.pop_back()) {
        const profile::Frame& frame = context_.profile.frame_at(path.back());
        Node made = {index, static_cast<int64_t>(context_.list(frame.function)), -1, 0};
        if (with_lines && frame.file && frame.line != 0) {
            made[2] = static_cast<int64_t>(excerpts_.add(*frame.file, frame.line));
            made[3] = frame.line;
        }
        const auto [entry, is_new] = indexes_.try_emplace(made, nodes_.size());
        if (is_new) nodes_.push_back(made);
        index = added[path.back()] = entry->second;
    }
    return index;
}

Json PageTree::data() const {
    const auto column = [&](size_t field) {
        return packed_column(context_.packer, nodes_, [&](const Node& node) { return node.at(field); });
    };
    return {{"parents", column(0)}, {"functions", column(1)}, {"files", column(2)}, {"lines", column(3)}};
}

StackKeys::StackKeys(Context& context, std::span<const profile::MetricId> metrics)
    : context_(context),
      excerpts_(context),
      all_(context, excerpts_, false),
      own_(context, excerpts_, true),
      physical_(analysis::physical_nodes(context.profile)),
      place_of_node_(context.profile.nodes.size()) {
    for (const NodeId node : nodes_by_prominence(context.selection, metrics)) {
        if (all_.size() >= context.budget(kMostTreeNodes) || !context.has_room_for_functions()) break;
        place_of_node_[node] = add_place(node, true);
    }
}

uint32_t StackKeys::add_place(NodeId node, bool with_lines) {
    const analysis::Selection& selection = context_.selection;
    Place place{all_.holder_of(node, with_lines), own_.holder_of(node, with_lines), 0, selection.kind_of(node)};
    const std::pair code(selection.function_of(physical_[node]), selection.function_of(node));
    place.code = codes_.try_emplace(code, codes_.size() + 1).first->second;
    if (selection.root_of(node) == profile::Node::kStacklessRoot) place.flags |= stackless;
    if (all_.lacks_holder(node)) place.flags |= lacks_holder;
    if (own_.lacks_holder(node)) place.flags |= lacks_own_holder;
    const auto [entry, is_new] = place_indexes_.try_emplace(place, places_.size());
    if (is_new) places_.push_back(place), examples_.push_back(node);
    return entry->second;
}

uint32_t StackKeys::key_at(uint32_t place, profile::ActivityId activity, uint16_t flags) {
    const auto [entry, is_new] =
        key_indexes_.try_emplace(uint64_t{place} << 32 | uint64_t{activity} << 16 | flags, keys_.size());
    if (is_new) keys_.push_back({place, activity, flags});
    return entry->second;
}

uint32_t StackKeys::key_of(const analysis::Charge& charge, uint16_t flags) {
    if (charge.tally.samples > 0) flags |= sampled;
    if (charge.tally.exposed > 0) flags |= exposed;
    if (charge.tally.guessed != 0) flags |= guessed;
    if (context_.profile.labels[charge.label].kind == profile::Label::Kind::beside_faults) flags |= beside_faults;
    if (charge.tally.unseen != 0) flags |= unseen;
    return key_at(place_of_node_[charge.node], charge.activity, flags);
}

uint32_t StackKeys::without_lines(uint32_t key) {
    if (const auto known = lineless_.find(key); known != lineless_.end()) return known->second;
    const Key old = keys_[key];
    return lineless_[key] =
               key_at(old.place == 0 ? 0 : add_place(examples_[old.place], false), old.activity, old.flags);
}

Json StackKeys::data() const {
    const auto column = [&](const auto& figure) { return packed_column(context_.packer, keys_, figure); };
    return {{"trees", {{"all", all_.data()}, {"own", own_.data()}}},
            {"all", column([&](const Key& key) { return places_[key.place].all; })},
            {"own", column([&](const Key& key) { return places_[key.place].own; })},
            {"codes", column([&](const Key& key) { return places_[key.place].code; })},
            {"kinds", column([&](const Key& key) { return places_[key.place].kind; })},
            {"activities", column([&](const Key& key) { return key.activity; })},
            {"flags", column([&](const Key& key) { return key.flags | places_[key.place].flags; })},
            {"kindNames", profile::kCodeKindNames},
            {"hasCallers", context_.profile.run.stacks}};
}

}  // namespace strobo::exports::page
