#include "offline/analysis/summary.h"

#include <algorithm>
#include <map>

#include <set>

#include "offline/analysis/labels.h"

namespace strobo::analysis {
namespace {

void add_processes(const Selection& selection, Summary& summary) {
    const profile::Profile& profile = selection.profile();
    std::map<uint32_t, double> thread_seconds;
    for (const uint32_t id : selection.threads()) {
        const profile::Thread& thread = profile.threads[id];
        thread_seconds[thread.process] += thread.cpu_seconds + thread.startup_seconds + thread.collector_seconds;
        summary.paused_seconds += thread.paused_seconds;
        summary.overhead_seconds += thread.overhead_seconds;
        summary.calibrated_overhead_seconds += thread.calibrated_overhead_seconds;
    }
    std::set<std::string_view> hosts;
    for (const auto& [id, seconds] : thread_seconds) {
        const profile::Process& process = profile.processes[id];
        hosts.insert(process.host);
        // The process's own clock also covers any thread that sampling never saw.
        summary.kernel_cpu_seconds +=
            selection.filters().threads.empty() ? process.cpu_seconds.value_or(seconds) : seconds;
        summary.lost_samples += process.lost_samples;
        summary.lost_seconds += process.lost_seconds;
        if (process.ending == profile::Process::Ending::killed_or_running) ++summary.unfinished_processes;
    }
    summary.processes = thread_seconds.size();
    summary.threads = count_threads(profile, selection.threads());
    summary.ranks = ranks_of(selection).size();
    summary.hosts = hosts.size();
    summary.has_losses = !profile.run.losses.empty();
    if (!selection.filters().launchers) {
        summary.launchers_left_out =
            static_cast<size_t>(std::ranges::count(profile.processes, true, &profile::Process::launcher));
    }
}

void add_times(const Selection& selection, Summary& summary) {
    for (const profile::Activity& activity : selection.profile().activities)
        summary.activities.push_back({activity.name});
    double whole_stacks = 0;
    Tally in_collector;
    for (const uint32_t id : selection.threads()) {
        const bool helper = selection.profile().threads[id].helper;
        const auto add_activity = [&](const Charge& charge) {
            if (!helper) summary.activities[charge.activity].seconds += charge.tally.value;
        };
        for (const Charge& charge : selection.charges(id, profile::kCpuTime)) {
            summary.cpu += charge.tally;
            const bool is_collectors = charge.activity == profile::kCollectorActivity;
            if (is_collectors) in_collector += charge.tally;
            // The collector starts from a hook without unwind information, and none of the program's callers is lost.
            if (is_collectors || selection.root_of(charge.node) == profile::Node::kWholeRoot)
                whole_stacks += charge.tally.samples;
            add_activity(charge);
        }
        for (const Charge& charge : selection.charges(id, profile::kOffCpuTime)) {
            (helper ? summary.helper_sleep_seconds : summary.off_cpu_seconds) += charge.tally.value;
            add_activity(charge);
        }
    }
    // Samples find what no wrapper has timed. A few of them are left to chance, so they may at most double the cost.
    constexpr double kEnoughSamples = 8;
    if (in_collector.samples >= kEnoughSamples || in_collector.value <= 2 * summary.overhead_seconds)
        summary.overhead_seconds = std::max(summary.overhead_seconds, in_collector.value);
    summary.time = summary.cpu;
    if (selection.time() == profile::kWallTime) summary.time += Tally::of(summary.off_cpu_seconds, 0);
    if (selection.profile().run.stacks && summary.cpu.samples > 0) {
        summary.complete_stack_share = whole_stacks / summary.cpu.samples;
    }
}

void add_coverage(const Selection& selection, Summary& summary) {
    const Tally all = selection.filters_costs() ? selection.unfiltered(profile::kCpuTime) : summary.cpu;
    const double unpaused = summary.kernel_cpu_seconds - summary.paused_seconds;
    if (unpaused <= 0) return;
    // Nothing is known of the CPU time that a process used after its sampling had stopped.
    const auto was_stopped = [&](uint32_t id) {
        const profile::Profile& profile = selection.profile();
        return profile.processes[profile.threads[id].process].ending == profile::Process::Ending::sampling_stopped;
    };
    if (std::ranges::none_of(selection.threads(), was_stopped)) summary.accounted_share = all.sampled() / unpaused;
    summary.achieved_rate = all.samples / unpaused;
}

void add_events(const Selection& selection, Summary& summary) {
    summary.events.resize(selection.profile().metrics.size());
    for (const profile::MetricId metric : selection.counted_metrics()) {
        if (!selection.is_event(metric) || !selection.knows_sum(metric)) continue;
        summary.events[metric] = selection.figure_of(selection.threads(), metric).value;
    }
}

void choose_activities(const Selection& selection, Summary& summary) {
    using enum profile::Activity::Role;
    constexpr double kNegligible = 0.02;
    for (const ActivityTime& activity : summary.activities) summary.activity_seconds += activity.seconds;
    for (size_t id = 0; id < summary.activities.size(); ++id) {
        ActivityTime& activity = summary.activities[id];
        const auto role = selection.profile().activities[id].role;
        activity.shown =
            (role != unseen && role != overhead) || activity.seconds > kNegligible * summary.activity_seconds;
        const double enough = role == waiting ? 0 : kNegligible * summary.activity_seconds;
        if (id != profile::kCompute && role != overhead && activity.seconds > enough) summary.several_activities = true;
    }
}

}  // namespace

int64_t count_threads(const profile::Profile& profile, std::span<const uint32_t> threads) {
    return std::ranges::count_if(threads, [&](uint32_t id) { return !profile.threads[id].is_remainder(); });
}

std::string cpu_time_phrase(const Summary& summary) {
    return summary.at_least() + seconds_label(summary.kernel_cpu_seconds) + " of CPU time";
}

Summary summarise(const Selection& shown) {
    const Selection selection = shown.as_recorded();
    Summary summary;
    add_processes(selection, summary);
    add_times(selection, summary);
    choose_activities(selection, summary);
    add_coverage(selection, summary);
    add_events(selection, summary);
    summary.mpi_calls = mpi_calls(selection);
    add_imbalances(selection, summary);
    return summary;
}

}  // namespace strobo::analysis
