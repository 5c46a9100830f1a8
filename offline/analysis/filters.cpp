#include "offline/analysis/filters.h"

#include <algorithm>
#include <stdexcept>

#include "offline/analysis/lookup.h"
#include "offline/analysis/slices.h"
#include "offline/analysis/steps.h"

namespace strobo::analysis {

std::vector<uint32_t> chosen_threads(const profile::Profile& profile, const Filters& filters) {
    const auto ranks = filters.ranks.empty() ? std::vector<bool>{} : processes_of_ranks(profile, filters.ranks);
    const auto listed = filters.threads.empty() ? std::vector<bool>{} : threads_listed(profile, filters.threads);
    const auto step = filters.step.empty() ? std::nullopt : std::optional(step_numbered(profile, filters.step));
    std::vector<uint32_t> threads;
    for (uint32_t id = 0; id < profile.threads.size(); ++id) {
        const uint32_t process = profile.threads[id].process;
        if (profile.processes[process].launcher && !filters.launchers) continue;
        if (step && profile.processes[process].step != step) continue;
        if ((ranks.empty() || ranks[process]) && (listed.empty() || listed[id])) threads.push_back(id);
    }
    if (threads.empty() && !listed.empty()) {
        throw std::runtime_error("none of the selected processes has such a thread. --by thread lists them.");
    }
    if (threads.empty() && step && !ranks.empty()) {
        throw std::runtime_error("that step has no such rank. --by rank lists them.");
    }
    std::ranges::stable_sort(threads, {}, [&](uint32_t id) {
        const uint32_t process = profile.threads[id].process;
        const profile::Process& record = profile.processes[process];
        return std::tuple(record.step.value_or(UINT32_MAX), record.rank.value_or(UINT32_MAX), process);
    });
    return threads;
}

CostFilter::CostFilter(const profile::Profile& profile, const Filters& filters)
    : by_callers_(!filters.function.empty()) {
    if (by_callers_) {
        const std::vector<bool> functions = functions_with_regions_named(profile, filters.function);
        nodes_.resize(profile.nodes.size());
        for (profile::NodeId id = profile::Node::kFirst; id < nodes_.size(); ++id) {
            nodes_[id] = nodes_[profile.nodes[id].parent] || functions[profile.frame_at(id).function];
        }
    }
    if (!filters.module.empty()) {
        const std::vector<bool> modules = modules_named(profile, filters.module);
        nodes_.resize(profile.nodes.size(), true);
        for (profile::NodeId id = 0; id < nodes_.size(); ++id) {
            nodes_[id] = nodes_[id] && modules[profile.function_at(id).module];
        }
    }
    if (!filters.region.empty()) regions_ = regions_named(profile, filters.region);
    if (!filters.activities.empty()) {
        on_cpu_ = activities_listed(profile, filters.activities, true);
        off_cpu_ = activities_listed(profile, filters.activities, false);
    }
    if (!filters.time_range.empty()) seconds_ = seconds_in(profile, filters.time_range);
}

double CostFilter::share_in_time_range(const profile::Thread& thread, const profile::Cost& cost) const {
    if (!seconds_) return 1;
    // Division gives the very number that a slice's start is when typed, so no sliver of its neighbour is kept.
    const double from = seconds_at_slice(cost.slice);
    const double to = seconds_at_slice(cost.slice + 1U);
    // A thread's first and last slices hold only the time for which it lived.
    const bool lived = thread.start < to && thread.end > from && thread.end > thread.start;
    const table::Interval span =
        lived ? table::Interval{std::max(from, thread.start), std::min(to, thread.end)} : table::Interval{from, to};
    const double overlap = std::min(span.high, seconds_->high) - std::max(span.low, seconds_->low);
    return std::max(overlap, 0.0) / (span.high - span.low);
}

}  // namespace strobo::analysis
