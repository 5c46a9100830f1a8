// Views of who calls whom.

#include <algorithm>
#include <map>

#include "offline/analysis/labels.h"
#include "offline/analysis/lookup.h"
#include "offline/views/event_columns.h"
#include "offline/views/function_columns.h"
#include "offline/views/time_columns.h"

namespace strobo::views {
namespace {

using profile::FunctionId;
using profile::Node;

/// The call tree with a node for each function rather than each line. Branch 0 is above all the outermost functions.
struct Branch {
    FunctionId function;
    uint32_t parent;
    std::vector<uint32_t> children;
    int64_t depth = -1;
    std::string indent, indent_below;
};

analysis::Grouping group_into_branches(const analysis::Selection& selection, std::vector<Branch>& branches) {
    const profile::Profile& profile = selection.profile();
    std::map<std::pair<uint32_t, FunctionId>, uint32_t> known;
    const auto child_of = [&](uint32_t parent, FunctionId function) {
        const auto [entry, added] = known.try_emplace({parent, function}, branches.size());
        if (added) {
            branches[parent].children.push_back(entry->second);
            branches.push_back({function, parent});
        }
        return entry->second;
    };
    branches = {{.function = UINT32_MAX, .parent = 0}};
    analysis::Grouping grouping{.of_node = std::vector<uint32_t>(profile.nodes.size())};
    for (profile::NodeId node = Node::kCutRoot; node < profile.nodes.size(); ++node) {
        if (node < Node::kFirst) {
            grouping.of_node[node] = child_of(0, selection.function_of(node));
            continue;
        }
        const uint32_t parent = grouping.of_node[selection.parent_of(node)];
        const FunctionId function = selection.function_of(node);
        // A function that calls itself stays one branch.
        grouping.of_node[node] = branches[parent].function == function ? parent : child_of(parent, function);
    }
    grouping.size = branches.size();
    return grouping;
}

/// Only a fork indents, so that a deep chain of calls keeps its names on the screen.
void draw_children(std::vector<Branch>& branches, uint32_t parent) {
    const Branch& above = branches[parent];
    for (const uint32_t id : above.children) {
        Branch& child = branches[id];
        const bool last = id == above.children.back();
        child.depth = above.depth + 1;
        child.indent = child.indent_below = above.indent_below;
        if (above.children.size() == 1) continue;
        child.indent += last ? "└ " : "├ ";
        child.indent_below += last ? "  " : "│ ";
    }
}

}  // namespace

View tree_view(const Subject& subject, double least_share) {
    std::vector<Branch> branches;
    const analysis::Grouping grouping = group_into_branches(subject.selection, branches);
    auto sums = analysis::all_sums(subject.selection, grouping, analysis::Stacks::estimated);
    // Stacks that have lost frames are a branch of their own.
    for (analysis::Sums& one : sums) one.short_totals.clear();
    const analysis::Sums& ranking = ranking_sums(subject.selection, sums);
    const auto total = [&](uint32_t id) { return ranking.total[id].value; };

    const auto is_minor = [&](uint32_t id) {
        // A barrier at which threads sleep has no CPU time, and may still be what matters most.
        constexpr double kLongSleep = 0.05;
        const double wall = sums.back().selected.value + subject.summary.cpu.value;
        const bool sleeps = !subject.selection.is_event(ranking.metric) &&
                            sums.back().total[id].value > std::max(kLongSleep, least_share) * wall;
        return total(id) < least_share * ranking.selected.value && !sleeps;
    };

    std::vector<uint32_t> order;
    bool pruned = false;
    for (std::vector<uint32_t> pending = {0}; !pending.empty();) {
        const uint32_t id = pending.back();
        pending.pop_back();
        if (id != 0) order.push_back(id);
        std::vector<uint32_t>& children = branches[id].children;
        std::erase_if(children, [&](uint32_t child) { return !has_costs(sums, child); });
        pruned |= std::erase_if(children, is_minor) > 0;
        std::ranges::stable_sort(children, std::greater{}, total);
        draw_children(branches, id);
        pending.insert(pending.end(), children.rbegin(), children.rend());
    }

    Sheet sheet(subject, std::move(order));
    const FunctionColumns functions(subject, [&](uint32_t id) { return branches[id].function; });
    functions.add_before_figures(sheet);
    sheet.add({"depth"}, [&](uint32_t id) { return branches[id].depth; });
    add_times(sheet, sums, Lead::total);
    add_events(sheet, sums, Lead::total);
    functions.add_after_figures(sheet, {subject.selection, {&grouping}, analysis::Stacks::estimated},
                                [&](uint32_t id) { return branches[id].indent; });
    sheet.add_footnote("Each function calls the one below it; ├ and └ mark several callees.");
    if (pruned) {
        sheet.add_footnote("Branches under " + analysis::percent_label(least_share) +
                           " are left out; --min-share 0 shows them.");
    }
    View view = std::move(sheet).finish(View::Keep::all);
    view.sortable = false;
    return view;
}

View calls_view(const Subject& subject, const std::string& function) {
    const analysis::Selection& selection = subject.selection;
    const profile::Profile& profile = selection.profile();
    const std::vector<bool> chosen = analysis::functions_named(profile, function);
    require_shown(selection, chosen, function);
    const auto is_chosen = [&](profile::NodeId node) {
        return node >= Node::kFirst && chosen[selection.function_of(node)];
    };

    enum Relation : uint8_t { caller, self, callee };
    std::vector<std::pair<Relation, FunctionId>> rows;
    std::map<std::pair<Relation, FunctionId>, uint32_t> known;
    const auto row_for = [&](Relation relation, FunctionId id) {
        const auto [entry, added] = known.try_emplace({relation, id}, rows.size());
        if (added) rows.emplace_back(relation, id);
        return entry->second;
    };
    // A node of the function is both in its own row and in its caller's, so there are two groupings.
    analysis::Grouping own = analysis::group_nodes(profile, 0, [&](profile::NodeId node) {
        if (is_chosen(node)) return row_for(self, selection.function_of(node));
        return is_chosen(selection.parent_of(node)) ? row_for(callee, selection.function_of(node))
                                                    : analysis::Grouping::kNone;
    });
    analysis::Grouping callers = analysis::group_nodes(profile, 0, [&](profile::NodeId node) {
        const profile::NodeId parent = selection.parent_of(node);
        if (!is_chosen(node) || parent == Node::kWholeRoot) return analysis::Grouping::kNone;
        return row_for(caller, selection.function_of(parent));
    });
    own.size = callers.size = rows.size();
    auto sums = analysis::all_sums(selection, own, analysis::Stacks::estimated);
    const auto caller_sums = analysis::all_sums(selection, callers, analysis::Stacks::estimated);
    for (size_t metric = 0; metric < sums.size(); ++metric) {
        for (size_t row = 0; row < rows.size(); ++row) {
            sums[metric].self[row] += caller_sums[metric].self[row];
            sums[metric].total[row] += caller_sums[metric].total[row];
        }
    }

    const analysis::Sums& ranking = ranking_sums(selection, sums);
    std::vector<uint32_t> order = ranked_groups(selection, sums);
    std::erase_if(
        order, [&](uint32_t row) { return subject.abridged && rows[row].first != self && ranking.total[row].empty(); });
    std::ranges::stable_sort(order, {},
                             [&](uint32_t row) { return std::pair(rows[row].first, -ranking.total[row].value); });
    Sheet sheet(subject, std::move(order));
    const FunctionColumns functions(subject, [&](uint32_t row) { return rows[row].second; });
    functions.add_before_figures(sheet);
    sheet.add({"relation", "relation"}, [&](uint32_t row) {
        return std::array{"caller", "self", "callee"}.at(rows[row].first);
    });
    add_times(sheet, sums, Lead::total);
    add_events(sheet, sums, Lead::total);
    functions.add_after_figures(sheet, {selection, {&own, &callers}, analysis::Stacks::estimated},
                                [&](uint32_t row) { return std::string(size_t{2} * rows[row].first, ' '); });
    sheet.add_footnote("A caller's row is the function's own cost when called from there.");
    return std::move(sheet).finish(View::Keep::all);
}

}  // namespace strobo::views
