#include "offline/analysis/selection.h"

#include <algorithm>

#include <stdexcept>

#include <utility>

#include "offline/analysis/amounts.h"
#include "offline/analysis/formatting.h"
#include "offline/analysis/inlining.h"
#include "offline/analysis/lookup.h"
#include "offline/analysis/memory.h"
#include "offline/analysis/steps.h"
#include "offline/profile/high_water_mark.h"
#include "offline/table/text.h"

namespace strobo::analysis {
namespace {

using profile::Cost;
using profile::MetricId;
using profile::Node;
using profile::NodeId;
using profile::Profile;
using profile::Thread;

std::optional<NodeId> stackless_node(const Profile& profile, profile::Marker marker) {
    for (NodeId id = Node::kFirst; id < profile.nodes.size(); ++id) {
        if (profile.nodes[id].parent == Node::kStacklessRoot && profile.function_at(id).marker == marker) return id;
    }
    return std::nullopt;
}

}  // namespace

Selection::Selection(Profile profile, Filters filters)
    : shared_profile_(std::make_shared<Profile>(std::move(profile))),
      profile_(*shared_profile_),
      filters_(std::move(filters)) {
    for (Thread& thread : profile_.threads) {
        if (!std::ranges::is_sorted(thread.costs, {}, &Cost::metric))
            std::ranges::stable_sort(thread.costs, {}, &Cost::metric);
    }
    if (filters_.fold_inlined) fold_inlined_frames(profile_);
    shown_ = std::make_shared<ShownTree>(profile_, Hiding{!filters_.offsets, filters_.own, !filters_.native});
    kinds_ = code_kinds_by_node(profile_);
    knows_steps_ = !make_one_step_if_none(profile_);
    threads_ = chosen_threads(profile_, filters_);
    for (const uint32_t id : threads_) {
        const auto step = step_of(profile_, id);
        if (step && (steps_.empty() || steps_.back() != step)) steps_.push_back(*step);
    }
    if (!filters_.step.empty()) describe_run_by_step(step_numbered(profile_, filters_.step), profile_.run);
    const bool wall =
        filters_.clock.empty() ? profile_.run.wall_clock || !filters_.activities.empty() : filters_.clock == "wall";
    time_ = wall ? profile::kWallTime : profile::kCpuTime;
    metric_ = filters_.event.empty() ? time_ : event_named(profile_, filters_.event);
    if (const auto all = counted_metrics(); std::ranges::find(all, metric_) == all.end()) {
        throw std::runtime_error("no selected thread counted that event. The report's notes say why.");
    }

    const std::vector<NodeId> physical = physical_nodes(profile_);
    for (NodeId id = 0; id < physical.size(); ++id) {
        hosts_.push_back(function_of(physical[id]));
        roots_.push_back(id < Node::kFirst ? id : roots_[profile_.nodes[id].parent]);
    }
    for (const uint32_t id : threads_) {
        Thread& thread = profile_.threads[id];
        // Whoever asks for a thread by name wants to see where it sleeps.
        thread.helper = thread.helper && filters_.threads.empty();
    }
    held_ = metric_of(profile_, Amount::held_bytes);
    unattributed_ = stackless_node(profile_, profile::Marker::unattributed);
    // Counts that [start-up] lacks are shown as missing. Format 1, which is known by having no time of the collector's
    // own, was released with zeros there and keeps them.
    if (std::ranges::any_of(profile_.threads, [](const Thread& thread) { return thread.collector_seconds > 0; })) {
        start_up_ = stackless_node(profile_, profile::Marker::start_up);
        collector_ = stackless_node(profile_, profile::Marker::collector);
    }
    if (!filters_.threads.empty()) leave_out_costs_of_processes();
    find_attributions();
    if (!filters_.deltas) set_deltas_aside();
    tell_activities_from_compute();
    tell_formatting_from_io(profile_, threads_);

    filter_ = CostFilter(profile_, filters_);
    peaks_.resize(profile_.metrics.size());
    if (profile::is_resident_memory(about(metric_)))
        fill_in_resident_memory(profile_, metric_,
                                filters_.time_range.empty() ? 0 : seconds_in(filters_.time_range).low);
    for (const MetricId event : profile_.events()) {
        // Every rank of every run has these levels, and few reports show them.
        const bool is_unused = profile::is_resident_memory(about(event)) && event != metric_ && !filters_.all_amounts;
        if (!is_unused) peaks_[event] = peak_of(threads_, event);
    }
    if (!knows_sum(metric_)) require_places(metric_);
}

Selection Selection::as_recorded() const {
    Selection recorded = *this;
    recorded.moves_charges_ = false;
    return recorded;
}

Selection Selection::by_own_code() const {
    Selection own = *this;
    own.filters_.own = own.moves_charges_ = true;
    own.shown_ = std::make_shared<ShownTree>(profile_, Hiding{!filters_.offsets, true, !filters_.native});
    return own;
}

void Selection::leave_out_costs_of_processes() {
    for (const uint32_t id : threads_) {
        Thread& thread = profile_.threads[id];
        std::erase_if(thread.costs, [&](const Cost& cost) { return cost.node == collector_ && cost.samples == 0; });
        thread.collector_seconds = 0;
    }
}

void Selection::find_attributions() {
    has_overflows_.resize(profile_.metrics.size());
    for (const uint32_t id : threads_) {
        for (const Cost& cost : profile_.threads[id].costs) {
            if (is_overflow(cost)) has_overflows_[cost.metric] = true;
        }
    }
    total_only_.resize(profile_.metrics.size());
    for (const MetricId metric : counted_metrics()) {
        total_only_[metric] = !filters_.deltas && about(metric).by_deltas && !has_overflows_[metric];
    }
}

/// Where some threads have overflows of an event, the others' deltas become unattributed.
void Selection::set_deltas_aside() {
    for (const MetricId event : profile_.events()) {
        if (!has_overflows_[event] || !std::exchange(profile_.metrics[event].by_deltas, false)) continue;
        for (const uint32_t id : threads_) {
            for (Cost& cost : profile_.threads[id].costs) {
                if (cost.metric != event || roots_[cost.node] == Node::kStacklessRoot) continue;
                if (!unattributed_) throw std::runtime_error("the profile is damaged: it has no [unattributed].");
                cost = {.node = *unattributed_, .value = cost.value, .slice = cost.slice, .metric = cost.metric};
                threads_set_aside_.emplace(cost.metric, id);
            }
        }
    }
}

void Selection::tell_activities_from_compute() {
    for (const uint32_t id : threads_) {
        for (Cost& cost : profile_.threads[id].costs) {
            if (cost.activity != profile::kCompute) continue;
            if (cost.metric == profile::kCpuTime && cost.node == unattributed_) {
                cost.activity = profile::kUnknownActivity;
            } else if (profile_.function_at(cost.node).marker == profile::Marker::collector) {
                cost.activity = profile::kCollectorActivity;
            }
        }
    }
}

double Selection::elapsed_seconds() const {
    if (filters_.step.empty()) return profile_.run.seconds;
    const profile::Step& step = profile_.run.steps[step_numbered(profile_, filters_.step)];
    return step.end - step.start;
}

std::vector<MetricId> Selection::events() const {
    std::vector<MetricId> shown = profile_.events();
    std::erase_if(shown, [&](MetricId id) { return about(id).on_request && id != metric_ && !filters_.all_amounts; });
    return shown;
}

std::vector<MetricId> Selection::metrics() const {
    std::vector<MetricId> placed = counted_metrics();
    std::erase_if(placed, [&](MetricId metric) { return is_total_only(metric); });
    return placed;
}

bool Selection::is_total_only(MetricId metric) const { return total_only_[metric]; }

bool Selection::is_total_only(MetricId metric, uint32_t thread) const {
    return is_total_only(metric) || threads_set_aside_.contains({metric, thread});
}

bool Selection::knows_sum(MetricId metric) const { return !is_total_only(metric) || !filters_places(); }

void Selection::require_places(MetricId metric) const {
    if (is_total_only(metric)) refuse_places(metric);
}

void Selection::refuse_places(MetricId metric) const {
    throw std::runtime_error(table::printable(name_of(metric)) +
                             " is only a total, since no overflows show where it happened. --by thread lists it. "
                             "--deltas places it by timer "
                             "samples, which is right only for functions that outlast a period.");
}

std::vector<MetricId> Selection::counted_metrics() const {
    std::vector<MetricId> all = {time_};
    for (const MetricId event : events()) {
        if (std::ranges::any_of(threads_, [&](uint32_t id) { return profile_.threads[id].total(event).has_value(); }))
            all.push_back(event);
    }
    return all;
}

}  // namespace strobo::analysis
