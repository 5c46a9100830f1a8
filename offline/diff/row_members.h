#pragma once
// One run's part of a row of a comparison, and what the times of several of them say about which is which.

#include <map>

#include "offline/diff/run_costs.h"

namespace strobo::diff {

struct RowKey {
    std::string text;
    std::string module;  ///< Only where a run needs it to tell two functions apart: programs get renamed.
    auto operator<=>(const RowKey&) const = default;
};

struct RowMember {
    size_t run;
    const FunctionCosts* costs;
    RowKey key;
    std::string row_name;
    std::string module;  ///< By the name that it has in the first run.
    bool may_be_rebuilt = false, is_joined = false;
};

using Members = std::vector<RowMember*>;

inline const GroupName& group_of(const RowMember* member) { return member->costs->group; }

template <typename KeyOf>
auto split_by(const Members& members, KeyOf key_of) {
    std::map<std::decay_t<decltype(key_of(members.front()))>, Members> parts;
    for (RowMember* member : members) parts[key_of(member)].push_back(member);
    return parts;
}

/// A binary without a build id may be any build.
bool are_of_one_build(const Members& members);

/// Puts them in one row.
void join(const Members& members, const std::string& name);

using TimeByKey = std::map<RowKey, analysis::Tally>;

/// For each run that has any of the members.
std::vector<TimeByKey> times_of(const Members& members);

/// 1 if the time has clearly grown, -1 if it has clearly shrunk, or else 0.
int clear_change(const analysis::Tally& before, const analysis::Tally& after);

/// Whether their times differ clearly, and would agree far better in another order.
bool seem_reordered(const Members& members);

/// If only one row has changed, the others vouch for it. Two changes could come from a wrong match.
bool several_have_changed(const Members& members);

}  // namespace strobo::diff
