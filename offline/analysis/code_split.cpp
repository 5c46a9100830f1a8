#include "offline/analysis/code_split.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <numeric>

namespace strobo::analysis {
namespace {

double sum_of_values(const std::vector<Tally>& tallies) {
    return std::accumulate(tallies.begin(), tallies.end(), 0.0,
                           [](double sum, const Tally& tally) { return sum + tally.value; });
}

}  // namespace

Grouping by_kind(const Selection& selection) {
    return group_nodes(selection.profile(), profile::kCodeKindNames.size(),
                       [&](profile::NodeId node) { return static_cast<uint32_t>(selection.kind_of(node)); });
}

void add_kinds_by_group(const Selection& selection, const Grouping& grouping, Stacks stacks,
                        std::vector<ByKind>& split) {
    for (const uint32_t thread : selection.threads()) {
        for (const Charge& charge : selection.charges(thread, selection.metric(), stacks)) {
            const uint32_t group = grouping.of_node[charge.node];
            if (group != Grouping::kNone) split[group].at(static_cast<size_t>(charge.kind)) += charge.tally.value;
        }
    }
}

std::string kinds_label(const ByKind& split, size_t most, double least_share) {
    const double whole = std::accumulate(split.begin(), split.end(), 0.0);
    std::vector<size_t> kinds(split.size());
    std::iota(kinds.begin(), kinds.end(), 0);
    std::erase_if(kinds, [&](size_t kind) { return split.at(kind) <= 0 || split.at(kind) < least_share * whole; });
    std::ranges::stable_sort(kinds, std::greater{}, [&](size_t kind) { return split.at(kind); });
    kinds.resize(std::min(kinds.size(), most));
    std::string label;
    for (const size_t kind : kinds) {
        label += fmt::format("{}{} {:.0f}%", label.empty() ? "" : ", ", profile::kCodeKindNames.at(kind),
                             100 * split.at(kind) / whole);
    }
    return label;
}

std::string share_base_label(const Selection& selection, profile::MetricId metric) {
    if (selection.is_event(metric)) return selection.name_of(metric);
    return metric == profile::kCpuTime ? "CPU time" : "elapsed time";
}

std::string code_split_sentence(const Selection& selection) {
    constexpr double kNearlyAll = 0.95;
    constexpr double kWorthNaming = 0.02;
    constexpr size_t kMostNamed = 6;
    ByKind split{};
    double placed = 0;
    double plain = 0;
    for (const uint32_t thread : selection.threads()) {
        for (const Charge& charge : selection.charges(thread, selection.time())) {
            split.at(static_cast<size_t>(charge.kind)) += charge.tally.value;
            placed += charge.tally.value;
            if (charge.kind == profile::CodeKind::own) plain += charge.tally.value;
        }
    }
    plain = std::max(plain, split.at(static_cast<size_t>(profile::CodeKind::other)));
    if (plain >= kNearlyAll * placed) return "";
    return fmt::format("{} of {}", kinds_label(split, kMostNamed, kWorthNaming),
                       share_base_label(selection, selection.time()));
}

double share_hidden_by_libraries(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    const std::vector<Tally> costs = costs_by_node(selection.as_recorded(), selection.metric(), Stacks::estimated);
    const ShownTree own(profile, {.unnamed = true, .libraries = true});
    double hidden = 0;
    for (profile::NodeId node = profile::Node::kFirst; node < costs.size(); ++node) {
        const profile::NodeId holder = own.holder_of(node);
        const profile::Function& function = profile.function_at(node);
        const profile::Function& taker = profile.function_at(holder);
        if (function.kind != profile::CodeKind::own && function.marker == profile::Marker::none &&
            taker.kind == profile::CodeKind::own && !taker.unnamed)
            hidden += costs[node].value;
    }
    return hidden > 0 ? hidden / sum_of_values(costs) : 0;
}

std::set<std::string> libraries_shown_by_entry(const Selection& selection) {
    constexpr double kNoticeable = 0.01;
    const profile::Profile& profile = selection.profile();
    const std::vector<Tally> costs = costs_by_node(selection.as_recorded(), selection.metric(), Stacks::estimated);
    std::map<profile::ModuleId, double> moved;
    for (profile::NodeId node = profile::Node::kFirst; node < costs.size(); ++node) {
        const profile::Function& function = profile.function_at(node);
        const profile::NodeId holder = selection.holder_of(node);
        if (function.unnamed && holder != node && profile.function_at(holder).module == function.module)
            moved[function.module] += costs[node].value;
    }
    std::set<std::string> names;
    const double whole = sum_of_values(costs);
    for (const auto& [module, value] : moved) {
        if (value > kNoticeable * whole) names.insert(profile.modules[module].name);
    }
    return names;
}

}  // namespace strobo::analysis
