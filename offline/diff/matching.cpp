#include "offline/diff/matching.h"

#include <algorithm>
#include <map>
#include <set>
#include <stdexcept>

namespace strobo::diff {
namespace {

/// Gives a function the same key in every run.
class Matcher {
public:
    explicit Matcher(const Runs& runs) {
        for (const RunCosts* run : runs) {
            std::map<std::string, std::string> module_of;
            for (const FunctionCosts& function : run->functions) {
                const GroupName& group = function.group;
                const auto [seen, added] = module_of.try_emplace(group.name, group.module);
                if (seen->second != group.module) in_several_modules_.insert(group.name);
                builds_[without_version(group.module)].insert(group.build_id);
            }
        }
    }

    /// The name, and the module only where a run needs it to tell two functions apart: programs get renamed.
    [[nodiscard]] std::pair<std::string, std::string> key(const GroupName& group) const {
        if (!group.key.empty()) return {group.key, ""};
        const std::string module = without_version(group.module);
        // A function without a symbol is named by its offset, which means nothing in another build.
        if (group.unnamed && builds_.at(module).size() > 1) return {"[unnamed code]", module};
        return {group.name, in_several_modules_.contains(group.name) ? module : ""};
    }

private:
    std::set<std::string> in_several_modules_;
    std::map<std::string, std::set<std::string>> builds_;
};

}  // namespace

Matches match(const Runs& runs) {
    const Matcher matcher(runs);
    std::map<std::pair<std::string, std::string>, size_t> known;
    Matches matches;
    for (const RunCosts* run : runs) {
        std::vector<size_t>& numbers = matches.row_numbers.emplace_back();
        for (const FunctionCosts& function : run->functions) {
            const auto [entry, added] = known.try_emplace(matcher.key(function.group), matches.rows.size());
            if (added) matches.rows.emplace_back();
            GroupName& row = matches.rows[numbers.emplace_back(entry->second)] = function.group;
            if (row.key.empty()) row.name = entry->first.first;
        }
    }
    const bool all_add_io_waits = std::ranges::all_of(runs, &RunCosts::adds_io_waits);
    for (size_t number = 0; number < runs.size(); ++number) {
        const RunCosts& run = *runs[number];
        matches.has_rows_in_doubt.push_back(run.unattributed_share > 0);
        // A row that a run lacks is still known no better than to the nearest sample.
        std::vector<Slowest>& rows =
            matches.slowest.emplace_back(matches.rows.size(), Slowest{{.sample_weight = run.period}});
        for (size_t id = 0; id < run.functions.size(); ++id)
            rows[matches.row_numbers[number][id]] += run.functions[id].slowest;
        // Format 1 doesn't have them, so they would seem to come or go with the size.
        if (!all_add_io_waits) {
            for (Slowest& row : rows) row.seconds.value = std::max(row.seconds.value - row.io_waits, 0.0);
        }
        rows.push_back({.seconds = run.job, .waiting = run.job_is_elapsed ? run.queued_seconds : 0});
    }
    return matches;
}

void require_one_clock(const Runs& runs) {
    for (const RunCosts* run : runs) {
        if (run->wall_clock == runs.front()->wall_clock) continue;
        throw std::runtime_error(
            "some of the runs measured wall time and some CPU time. Add --clock cpu to compare them.");
    }
}

std::vector<std::string> warnings_of(const Runs& runs) {
    std::vector<std::string> warnings;
    for (const RunCosts* run : runs) {
        for (const std::string& warning : run->warnings) warnings.push_back(run->label + ": " + warning);
    }
    return warnings;
}

}  // namespace strobo::diff
