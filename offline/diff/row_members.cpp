#include "offline/diff/row_members.h"

#include <algorithm>
#include <cmath>

namespace strobo::diff {
namespace {

/// Whether `test` holds for the times of two runs in a row, which it gets with the same keys.
template <typename Test>
bool any_two_runs(const Members& members, Test test) {
    std::vector<TimeByKey> times = times_of(members);
    for (TimeByKey& run : times) {
        for (const RowMember* member : members) run.try_emplace(member->key);
    }
    return std::ranges::adjacent_find(times, test) != times.end();
}

int64_t count_changes(const TimeByKey& one, const TimeByKey& next) {
    return std::ranges::count_if(one,
                                 [&](const auto& row) { return clear_change(row.second, next.at(row.first)) != 0; });
}

}  // namespace

bool are_of_one_build(const Members& members) {
    const auto builds = split_by(members, [](const RowMember* member) { return group_of(member).build_id; });
    return builds.size() == 1 && !builds.contains("");
}

void join(const Members& members, const std::string& name) {
    for (RowMember* member : members) {
        member->key.text = member->row_name = name;
        member->is_joined = true;
    }
}

std::vector<TimeByKey> times_of(const Members& members) {
    std::vector<TimeByKey> times;
    for (const auto& [run, own] : split_by(members, [](const RowMember* member) { return member->run; })) {
        times.emplace_back();
        for (const RowMember* member : own) times.back()[member->key] += member->costs->self.front();
    }
    return times;
}

int clear_change(const analysis::Tally& before, const analysis::Tally& after) {
    // Runs also differ by a few percent of their sum, however many samples they have.
    constexpr double kClearDeviations = 2.5, kLeastShare = 0.05;
    const double change = after.value - before.value;
    const double least_share = std::max(kClearDeviations / std::sqrt(before.samples + after.samples), kLeastShare);
    if (!(std::abs(change) > least_share * (before.value + after.value))) return 0;
    return change > 0 ? 1 : -1;
}

bool seem_reordered(const Members& members) {
    return any_two_runs(members, [](const TimeByKey& one, const TimeByKey& next) {
        constexpr double kFarBetter = 4;
        std::vector<double> first, second;
        double as_matched = 0, at_best = 0;
        for (const auto& [key, time] : one)
            as_matched += std::abs(first.emplace_back(time.value) - second.emplace_back(next.at(key).value));
        std::ranges::sort(first);
        std::ranges::sort(second);
        for (size_t i = 0; i < first.size(); ++i) at_best += std::abs(first[i] - second[i]);
        return count_changes(one, next) > 0 && kFarBetter * at_best < as_matched;
    });
}

bool several_have_changed(const Members& members) {
    return any_two_runs(members,
                        [](const TimeByKey& one, const TimeByKey& next) { return count_changes(one, next) > 1; });
}

}  // namespace strobo::diff
