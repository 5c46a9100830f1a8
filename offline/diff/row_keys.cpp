#include "offline/diff/row_keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "offline/analysis/bare_names.h"
#include "offline/diff/traded_time.h"

namespace strobo::diff {
namespace {

/// Clang before 17 numbers regions through their file, and their names get their functions only from the stacks.
std::string series_key(const RowMember* member) {
    const std::string& series = group_of(member).numbering.series;
    return series.starts_with('[') ? profile::series_of(group_of(member).function()) : series;
}

void match_series(const Members& members) {
    std::set<uint32_t> counts;
    std::map<std::pair<size_t, uint32_t>, std::string> name_in_place;
    bool share_a_place = false;
    for (RowMember* member : members) {
        const profile::Numbering& numbering = group_of(member).numbering;
        const std::string& name = group_of(member).function();
        counts.insert(numbering.count);
        share_a_place |= name_in_place.try_emplace({member->run, numbering.place}, name).first->second != name;
        member->key.text = fmt::format("{} {}", series_key(member), numbering.place);
    }
    // Nothing says which one has come or gone.
    if (counts.size() > 1 || share_a_place || seem_reordered(members) || several_have_changed(members))
        join(members, profile::series_of(group_of(members.back()).function()));
}

/// Joins those that only some runs have, if others seem to have taken their place. A name changes with a template's
/// arguments, with a new overload or namesake, and under GCC with inlining.
void join_renamed(const Members& members, const std::string& family) {
    constexpr double kFewestSamples = 5;
    const std::vector<TimeByKey> times = times_of(members);
    const auto has_more = [](const TimeByKey& one, const TimeByKey& other) {
        return std::ranges::any_of(one, [&](const auto& entry) {
            return entry.second.samples >= kFewestSamples && !other.contains(entry.first);
        });
    };
    const int needed = std::ranges::any_of(members, &RowMember::is_joined) ? 1 : 2;
    const auto differ = [&](const TimeByKey& one, const TimeByKey& next) {
        return int{has_more(one, next)} + int{has_more(next, one)} >= needed;
    };
    if (std::ranges::adjacent_find(times, differ) == times.end()) return;
    Members in_doubt = members;
    std::erase_if(in_doubt, [&](const RowMember* member) {
        return !member->is_joined &&
               std::ranges::all_of(times, [&](const TimeByKey& run) { return run.contains(member->key); });
    });
    join(in_doubt, family);
}

void match_family(const Members& members, const std::string& family) {
    Members numbered = members;
    std::erase_if(numbered,
                  [](const RowMember* member) { return profile::series_of(group_of(member).function()).empty(); });
    // An archive of format 1 has only the names, and so has a JIT compiler's map.
    if (std::ranges::none_of(numbered, [](const RowMember* member) { return group_of(member).numbering.count == 0; })) {
        for (const auto& [series, own] : split_by(numbered, series_key)) match_series(own);
    } else if (several_have_changed(numbered)) {
        join(numbered, family);
    }
    join_renamed(members, family);
}

/// For the loops of one function, which have its key so far.
void match_loops(const Members& members) {
    const auto loop_of = [](const RowMember* member) -> const GroupLoop& { return *group_of(member).loop; };
    const bool is_one_build = are_of_one_build(members);
    bool have_stayed = true, are_as_many = true;
    for (const RowMember* member : members) {
        const auto &one = *loop_of(members.front()).all, &other = *loop_of(member).all;
        have_stayed &= is_one_build || std::ranges::includes(one, other) || std::ranges::includes(other, one);
        are_as_many &= one.size() == other.size();
    }
    for (RowMember* member : members) {
        const GroupLoop& loop = loop_of(member);
        member->key.text += have_stayed
                                ? fmt::format(":{}{}", loop.position.line, loop.position.suffix)
                                : fmt::format(":{}", std::distance(loop.all->begin(), loop.all->find(loop.position)));
    }
    if (!is_one_build && ((!have_stayed && (!are_as_many || several_have_changed(members))) || seem_reordered(members)))
        join(members, loop_of(members.back()).owner + ":*");
}

/// For a family that some run has in several modules.
void add_needed_modules(const Members& family) {
    std::map<size_t, std::string> module_in_run;
    const auto is_in_another = [&](const RowMember* member) {
        return module_in_run.try_emplace(member->run, group_of(member).module).first->second != group_of(member).module;
    };
    if (std::ranges::none_of(family, is_in_another)) return;
    for (RowMember* member : family) member->key.module = without_version(group_of(member).module);
}

bool has_module(const RunCosts& run, const std::string& module) {
    return std::ranges::any_of(run.functions, [&](const FunctionCosts& costs) { return costs.group.module == module; });
}

std::vector<RowMember> unmatched_members(const Runs& runs) {
    std::vector<RowMember> members;
    const RunCosts& first = *runs.front();
    for (size_t run = 0; run < runs.size(); ++run) {
        const std::string& program = runs[run]->program.name;
        const bool was_renamed = !has_module(first, program) && !has_module(*runs[run], first.program.name);
        for (const FunctionCosts& function : runs[run]->functions) {
            const GroupName& group = function.group;
            members.push_back(
                {run,
                 &function,
                 {group.key.empty() ? group.function() : group.key},
                 group.name,
                 without_version(was_renamed && group.module == program ? first.program.name : group.module)});
        }
    }
    return members;
}

}  // namespace

std::vector<RowMember> members_of_rows(const Runs& runs) {
    std::vector<RowMember> members = unmatched_members(runs);
    std::map<std::string, std::set<std::string>> builds;
    for (const RowMember& member : members) builds[member.module].insert(group_of(&member).build_id);
    Members code, named;
    for (RowMember& member : members) {
        const GroupName& group = group_of(&member);
        if (!group.key.empty() || group.is_marker) continue;
        code.push_back(&member);
        const bool is_rebuilt = builds[member.module].size() > 1;
        member.may_be_rebuilt = is_rebuilt || group.build_id.empty();
        if (!group.unnamed) {
            named.push_back(&member);
            continue;
        }
        // A function without a symbol is named by its module and its offset, which means nothing in another build.
        member.key.module = member.module;
        if (member.key.text.starts_with(group.module + "+")) member.key.text.erase(0, group.module.size());
        if (is_rebuilt) join({&member}, kUnnamedCode);
    }
    for (const auto& [family, all] :
         split_by(named, [](const RowMember* member) { return analysis::family_of(group_of(member).function()); })) {
        add_needed_modules(all);
        for (const auto& [module, own] : split_by(all, [](const RowMember* member) { return member->key.module; })) {
            if (!are_of_one_build(own)) match_family(own, family);
        }
    }
    std::erase_if(named, [](const RowMember* member) { return member->is_joined || !group_of(member).loop; });
    for (const auto& [owner, loops] : split_by(named, [](const RowMember* member) { return member->key; }))
        match_loops(loops);
    join_rows_that_traded_time(code, runs.size());
    return members;
}

}  // namespace strobo::diff
