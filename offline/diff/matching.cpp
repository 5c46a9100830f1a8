#include "offline/diff/matching.h"

#include <fmt/core.h>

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
                const std::string& name = group.series.empty() ? group.name : group.series;
                const auto [seen, added] = module_of.try_emplace(name, group.module);
                if (seen->second != group.module) in_several_modules_.insert(name);
                builds_[without_version(group.module)].insert(group.build_id);
            }
        }
        for (const RunCosts* run : runs) {
            for (const FunctionCosts& function : run->functions) {
                const GroupName& group = function.group;
                if (group.series.empty()) continue;
                Series& series = series_[with_module(group.series, group)];
                series.builds.insert(group.build_id);
                series.counts.insert(group.numbering.count);
            }
        }
    }

    using Key = std::pair<std::string, std::string>;
    struct Match {
        Key key;
        std::string name;  ///< Of its row.
    };

    [[nodiscard]] Match match(const GroupName& group) const {
        const std::string module = without_version(group.module);
        // A function without a symbol is named by its offset, which means nothing in another build.
        if (group.unnamed && builds_.at(module).size() > 1) return {{"[unnamed code]", module}, "[unnamed code]"};
        if (!group.series.empty()) return match_numbered(group);
        return {group.key.empty() ? with_module(group.name, group) : Key{group.key, ""}, group.name};
    }

private:
    /// What the runs' functions of one series have.
    struct Series {
        std::set<std::string> builds;
        std::set<uint32_t> counts;
    };

    /// The module only where a run needs it to tell two functions apart: programs get renamed.
    [[nodiscard]] Key with_module(const std::string& name, const GroupName& group) const {
        return {name, in_several_modules_.contains(name) ? without_version(group.module) : ""};
    }

    [[nodiscard]] Match match_numbered(const GroupName& group) const {
        const Key whole = with_module(group.series, group);
        const Series& series = series_.at(whole);
        const std::string& text = group.key.empty() ? group.name : group.key;
        const bool is_one_build = series.builds.size() == 1 && !group.build_id.empty();
        if (is_one_build || series.counts.contains(0)) return {{text, whole.second}, group.name};
        // One has come or gone, and nothing says which.
        if (series.counts.size() > 1) return {whole, group.series};
        return {{fmt::format("{} {}", group.numbering.place, profile::series_of(text)), whole.second}, group.name};
    }

    std::set<std::string> in_several_modules_;
    std::map<std::string, std::set<std::string>> builds_;
    std::map<Key, Series> series_;
};

}  // namespace

Matches match(const Runs& runs) {
    const Matcher matcher(runs);
    std::map<Matcher::Key, size_t> known;
    Matches matches;
    for (const RunCosts* run : runs) {
        std::vector<size_t>& numbers = matches.row_numbers.emplace_back();
        for (const FunctionCosts& function : run->functions) {
            const Matcher::Match match = matcher.match(function.group);
            const auto [entry, added] = known.try_emplace(match.key, matches.rows.size());
            if (added) matches.rows.emplace_back();
            GroupName& row = matches.rows[numbers.emplace_back(entry->second)] = function.group;
            row.name = match.name;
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
