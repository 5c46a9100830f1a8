#include "offline/diff/traded_time.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>

#include "offline/analysis/bare_names.h"

namespace strobo::diff {
namespace {

struct ChangedRow {
    Members members;
    std::vector<std::string> names;  ///< Several if it is a fold.
    std::vector<int> changes;        ///< From each run to the next.
    bool is_matched;
};

std::vector<ChangedRow> changed_rows(const Members& members, size_t runs) {
    std::vector<ChangedRow> rows;
    for (const auto& [key, own] : split_by(members, [](const RowMember* member) { return member->key; })) {
        std::vector<analysis::Tally> times(runs);
        for (const RowMember* member : own) times[member->run] += member->costs->self.front();
        const RowMember* last = own.back();
        ChangedRow row{own, analysis::names_within(last->is_joined ? last->row_name : group_of(last).function())};
        if (row.names.size() > 1) row.names.pop_back();
        for (size_t run = 1; run < runs; ++run) row.changes.push_back(clear_change(times[run - 1], times[run]));
        row.is_matched = !last->is_joined && std::ranges::none_of(times, &analysis::Tally::empty);
        if (std::ranges::any_of(row.changes, std::identity{})) rows.push_back(std::move(row));
    }
    return rows;
}

bool have_traded(const ChangedRow& one, const ChangedRow& other) {
    if ((one.is_matched && other.is_matched) || one.members.front()->key.module != other.members.front()->key.module ||
        are_of_one_build({one.members.front(), one.members.back(), other.members.front(), other.members.back()}))
        return false;
    const auto are_not_opposed = [](int first, int second) { return first * second >= 0; };
    return !std::ranges::equal(one.changes, other.changes, are_not_opposed);
}

}  // namespace

void join_rows_that_traded_time(const Members& members, size_t runs) {
    const std::vector<ChangedRow> rows = changed_rows(members, runs);
    std::multimap<std::string, size_t> by_name;
    for (size_t id = 0; id < rows.size(); ++id) {
        for (const std::string& name : rows[id].names) by_name.emplace(analysis::bare_name(name), id);
    }
    boost::disjoint_sets_with_storage<> sets(rows.size());
    for (size_t id = 0; id < rows.size(); ++id) {
        for (const std::string& name : rows[id].names) {
            std::set related = {analysis::bare_name(analysis::without_region(name)),
                                analysis::bare_name(analysis::last_component(name))};
            // A family's own members have been seen to.
            if (rows[id].names.size() == 1) related.erase(analysis::bare_name(name));
            for (const std::string& wanted : related) {
                for (auto [other, end] = by_name.equal_range(wanted); other != end; ++other) {
                    if (have_traded(rows[id], rows[other->second])) sets.union_set(id, other->second);
                }
            }
        }
    }
    std::map<size_t, std::vector<size_t>> ids_by_set;
    for (size_t id = 0; id < rows.size(); ++id) ids_by_set[sets.find_set(id)].push_back(id);
    for (const auto& [set, ids] : ids_by_set) {
        if (ids.size() == 1) continue;
        std::set<std::string> names;
        for (const size_t id : ids) names.insert(rows[id].names.begin(), rows[id].names.end());
        for (const size_t id : ids) join(rows[id].members, fmt::format("{}", fmt::join(names, " + ")));
    }
}

}  // namespace strobo::diff
