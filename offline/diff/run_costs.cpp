#include "offline/diff/run_costs.h"

#include <algorithm>
#include <map>

#include "offline/analysis/blind_spots.h"
#include "offline/analysis/header.h"
#include "offline/analysis/labels.h"
#include "offline/diff/early_end.h"

namespace strobo::diff {
namespace {

void count_ranks(const analysis::Selection& selection, RunCosts& run) {
    std::map<uint32_t, size_t> sizes;
    for (const analysis::Owner& rank : analysis::ranks_of(selection)) ++sizes[rank.step.value_or(0)];
    for (auto& [step, size] : sizes) {
        // A job that lost a rank's profile is not a smaller job.
        if (selection.filters().ranks.empty()) size += selection.profile().run.steps[step].missing_ranks.size();
        run.size.ranks = std::max(run.size.ranks, size);
        run.steps_differ_in_size = run.steps_differ_in_size || size != sizes.begin()->second;
    }
}

void add_slowest(const analysis::Selection& selection, const Groups& groups, RunCosts& run) {
    const std::vector<Lane> lanes = lanes_of(selection);
    run.lanes = lanes.size();
    run.size.threads = working_threads(selection, lanes);
    const SlowestTimes times = slowest_times(selection, lanes, run.size.workers(), groups);
    for (size_t id = 0; id < groups.names.size(); ++id) run.functions[id].slowest = times.groups[id];
    run.period = 1.0 / std::max<uint32_t>(selection.profile().run.rate, 1);
    run.job = times.job;
    run.job_is_elapsed = times.job_is_elapsed;
    run.adds_io_waits = times.adds_io_waits;
    run.queued_seconds = times.queued_seconds;
}

void add_measure(const analysis::Selection& selection, const Groups& groups, profile::MetricId metric, RunCosts& run) {
    Measure measure{selection.about(metric), {}, {}, selection.is_total_only(metric), selection.knows_sum(metric)};
    for (FunctionCosts& function : run.functions) function.self.emplace_back();
    // The kind of code depends on the callers, which an event's samples lack.
    const auto stacks = run.by == "kind" ? analysis::Stacks::estimated : analysis::Stacks::as_recorded;
    for (const uint32_t thread : selection.threads()) {
        for (const analysis::Charge& charge : selection.charges(thread, metric, stacks)) {
            measure.selected += charge.tally;
            if (measure.total_only) continue;
            FunctionCosts& function = run.functions[groups.of_charge(charge)];
            function.self.back() += charge.tally;
            const profile::Marker marker = selection.profile().function_at(charge.node).marker;
            if (measure.is_time() && (marker == profile::Marker::start_up || marker == profile::Marker::collector))
                function.set_up_seconds += charge.tally.exact;
        }
    }
    measure.unfiltered = selection.filters_costs() ? selection.unfiltered(metric) : measure.selected;
    run.measures.push_back(measure);
}

void add_callers(const analysis::Selection& selection, const Groups& groups, RunCosts& run) {
    constexpr int kLevels = 8;
    std::vector<size_t> hashes(groups.names.size());
    std::ranges::transform(groups.names, hashes.begin(), &GroupName::hash);
    for (profile::NodeId node = profile::Node::kFirst; node < selection.profile().nodes.size(); ++node) {
        FunctionCosts& function = run.functions[groups.of_charge({.node = node})];
        if (function.self.front().empty()) continue;
        profile::NodeId caller = node;
        for (int level = 0; level < kLevels && (caller = selection.parent_of(caller)) >= profile::Node::kFirst; ++level)
            function.callers.insert(hashes[groups.of_charge({.node = caller})]);
    }
}

}  // namespace

RunCosts costs_of(const analysis::Selection& selection, const std::string& label, const std::string& by) {
    selection.require_places(selection.metric());
    const analysis::Summary summary = analysis::summarise(selection);
    RunCosts run{label, selection.time() == profile::kWallTime, selection.elapsed_seconds()};
    run.by = by;
    run.unattributed_share = analysis::notable_unattributed_share(selection, summary);
    run.program = program_of(selection);
    run.function_choice = function_choice_of(selection, label);
    count_ranks(selection, run);
    const Groups groups = groups_of(selection, by, run.program.name);
    for (const GroupName& name : groups.names) run.functions.push_back({name});
    add_slowest(selection, groups, run);
    run.has_unseen_threads = std::ranges::any_of(
        selection.threads(), [&](uint32_t id) { return selection.profile().threads[id].is_unseen(); });
    if (run.has_unseen_threads) run.warnings.emplace_back("some threads were never seen, and are not counted");
    for (const profile::MetricId metric : selection.counted_metrics()) {
        if (!run.has_unseen_threads || !selection.is_event(metric) || metric == selection.metric())
            add_measure(selection, groups, metric, run);
    }
    if (by == "function" || by == "loop") add_callers(selection, groups, run);
    run.is_cut_short = ended_early(selection);
    if (const int status = exit_status_of(selection.profile()); status != 0)
        run.warnings.push_back("the job ended with status " + std::to_string(status));
    std::erase_if(run.functions, [](const FunctionCosts& function) {
        return function.slowest.seconds.value == 0 && std::ranges::all_of(function.self, &analysis::Tally::empty);
    });

    for (const analysis::HeaderLine& entry : analysis::header_lines(selection, summary)) {
        if (entry.kind != analysis::HeaderLine::Kind::warning) continue;
        run.warnings.push_back((entry.label == "Lost" ? "lost " : "") + entry.text);
    }
    if (summary.unfinished_processes > 0) {
        run.warnings.push_back(analysis::counted(summary.unfinished_processes, "process was", "processes were") +
                               " not seen to exit");
    }
    return run;
}

}  // namespace strobo::diff
