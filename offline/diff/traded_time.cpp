#include "offline/diff/traded_time.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

#include "offline/analysis/bare_names.h"

namespace strobo::diff {
namespace {

struct ChangedRow {
    Members members;
    std::vector<analysis::Tally> times;  ///< By run.
    std::vector<int> changes;
    double seconds = 0;
    bool is_matched = false, may_be_rebuilt = false, has_unnamed_code = false;
    std::set<std::string> modules, names, other_names;
    std::set<size_t> hashes, callers;

    [[nodiscard]] bool is_clear() const { return std::ranges::any_of(changes, std::identity{}); }
};

/// The clear changes across each gap between two runs.
std::vector<int> changes_of(std::span<const analysis::Tally> times) {
    const auto mean_of = [](std::span<const analysis::Tally> side) {
        analysis::Tally sum;
        for (const analysis::Tally& time : side) sum += time;
        sum.value /= static_cast<double>(side.size());
        return sum;
    };
    std::vector<int> changes;
    for (size_t run = 1; run < times.size(); ++run)
        changes.push_back(clear_change(mean_of(times.first(run)), mean_of(times.subspan(run))));
    return changes;
}

bool are_opposed(const std::vector<int>& one, const std::vector<int>& other) {
    return !std::ranges::equal(one, other, [](int first, int second) { return first * second >= 0; });
}

/// The functions of a fold, or else just the one.
std::vector<std::string> parts_of(const std::string& name) {
    std::vector<std::string> parts = analysis::names_within(name);
    if (parts.size() > 1) parts.pop_back();
    return parts;
}

void add_relations(const RowMember* member, ChangedRow& row) {
    const GroupName& group = group_of(member);
    row.may_be_rebuilt |= member->may_be_rebuilt;
    row.has_unnamed_code |= group.unnamed || group.holds_unnamed_code;
    row.modules.insert(member->module);
    row.hashes.insert(group.hash());
    row.callers.insert(member->costs->callers.begin(), member->costs->callers.end());
    const std::vector<std::string> parts = parts_of(group.function());
    for (const std::string& part : parts) {
        std::set others = {analysis::bare_name(analysis::without_region(part)),
                           analysis::bare_name(analysis::last_component(part))};
        // A family's own members have been seen to.
        if (parts.size() == 1 && !group.loop) others.erase(analysis::bare_name(part));
        row.other_names.merge(others);
        row.names.insert(analysis::bare_name(part));
    }
}

std::vector<ChangedRow> changed_rows(const Members& members, size_t runs) {
    std::vector<ChangedRow> rows;
    for (const auto& [key, own] : split_by(members, [](const RowMember* member) { return member->key; })) {
        ChangedRow row{own, std::vector<analysis::Tally>(runs)};
        for (const RowMember* member : own) row.times[member->run] += member->costs->self.front();
        row.changes = changes_of(row.times);
        const auto [least, most] = std::ranges::minmax(row.times, {}, &analysis::Tally::value);
        row.seconds = most.value;
        // A few samples always stray to a neighbouring instruction.
        constexpr double kNextToNothing = 0.05;
        const bool is_in_all = least.value >= kNextToNothing * most.value;
        if (is_in_all && !row.is_clear()) continue;
        row.is_matched = is_in_all && !own.back()->is_joined;
        for (const RowMember* member : own) add_relations(member, row);
        rows.push_back(std::move(row));
    }
    return rows;
}

template <typename Item>
bool overlap(const std::set<Item>& few, const std::set<Item>& others) {
    return std::ranges::any_of(few, [&](const Item& item) { return others.contains(item); });
}

bool may_hold_code_of(const ChangedRow& one, const ChangedRow& other) {
    if (!one.may_be_rebuilt && !one.has_unnamed_code) return false;
    return overlap(one.hashes, other.callers) ||
           (overlap(one.modules, other.modules) && (one.has_unnamed_code || overlap(one.names, other.other_names)));
}

/// Those related to `row` that it has traded time with. Rows too small to tell by themselves count as one.
std::vector<size_t> partners_of(const ChangedRow& row, const std::vector<ChangedRow>& rows) {
    std::vector<size_t> partners, small;
    std::vector<analysis::Tally> in_small(row.times.size());
    bool has_traded = false;
    for (size_t id = 0; id < rows.size(); ++id) {
        const ChangedRow& other = rows[id];
        const bool is_opposed = are_opposed(row.changes, other.changes);
        if ((other.is_matched && (row.is_matched || !is_opposed)) || !may_hold_code_of(row, other)) continue;
        has_traded |= is_opposed;
        // One that has gone may be another that has come, under a new name.
        (other.is_clear() ? partners : small).push_back(id);
        for (size_t run = 0; run < in_small.size() && !other.is_clear(); ++run) in_small[run] += other.times[run];
    }
    if (!has_traded) partners.clear();
    // A stray sample or two would only lengthen the row's name.
    constexpr double kFewestSamples = 5;
    const auto [least, most] = std::ranges::minmax(in_small, {}, &analysis::Tally::samples);
    if ((has_traded && most.samples - least.samples >= kFewestSamples) ||
        are_opposed(row.changes, changes_of(in_small)))
        partners.insert(partners.end(), small.begin(), small.end());
    return partners;
}

std::string name_of_sum(std::vector<const ChangedRow*> rows) {
    constexpr size_t kMostNamed = 3;
    std::ranges::stable_sort(rows, std::greater{}, &ChangedRow::seconds);
    std::set<std::string> named, others;
    for (const ChangedRow* row : rows) {
        for (const std::string& part : parts_of(row->members.back()->row_name))
            (named.size() < kMostNamed || named.contains(part) ? named : others).insert(part);
    }
    return fmt::format("{}{}", fmt::join(named, " + "), others.empty() ? "" : fmt::format(" + {} more", others.size()));
}

}  // namespace

void join_rows_that_traded_time(const Members& members, size_t runs) {
    const std::vector<ChangedRow> rows = changed_rows(members, runs);
    boost::disjoint_sets_with_storage<> sets(rows.size());
    for (size_t one = 0; one < rows.size(); ++one) {
        if (!rows[one].is_clear()) continue;
        for (const size_t other : partners_of(rows[one], rows)) sets.union_set(one, other);
    }
    std::map<size_t, std::vector<const ChangedRow*>> sums;
    for (size_t id = 0; id < rows.size(); ++id) sums[sets.find_set(id)].push_back(&rows[id]);
    for (const auto& [set, parts] : sums) {
        if (parts.size() == 1) continue;
        const std::string name = name_of_sum(parts);
        const std::string module = parts.front()->members.front()->key.module;
        for (const ChangedRow* row : parts) {
            join(row->members, name);
            for (RowMember* member : row->members) member->key.module = module;
        }
    }
}

}  // namespace strobo::diff
