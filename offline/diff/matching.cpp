#include "offline/diff/matching.h"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "offline/diff/row_keys.h"

namespace strobo::diff {

Matches match(const Runs& runs) {
    for (const RunCosts* run : runs) require_same_choice(runs.front()->function_choice, run->function_choice);
    std::map<RowKey, size_t> known;
    std::map<size_t, double> costliest;
    std::set<std::pair<size_t, size_t>> joined_in_runs;
    Matches matches;
    matches.row_numbers.resize(runs.size());
    for (const RowMember& member : members_of_rows(runs)) {
        const auto [entry, added] = known.try_emplace(member.key, matches.rows.size());
        if (added) matches.rows.emplace_back();
        GroupName& row = matches.rows[matches.row_numbers[member.run].emplace_back(entry->second)];
        // A sum has the module of its costliest part.
        const double seconds = member.costs->self.front().value;
        if (!member.is_joined || seconds >= costliest[entry->second]) row = member.costs->group;
        costliest[entry->second] = std::max(costliest[entry->second], seconds);
        row.name = member.row_name;
        if (member.is_joined && row.name != kUnnamedCode &&
            (!joined_in_runs.emplace(member.run, entry->second).second || row.name.find(" + ") != std::string::npos))
            matches.joined_rows.insert(row.name);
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
