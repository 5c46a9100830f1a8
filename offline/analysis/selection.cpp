#include "offline/analysis/selection.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "offline/analysis/lookup.h"
#include "offline/analysis/steps.h"
#include "offline/table/text.h"
#include "runtime/safe/format/schema.h"

namespace strobo::analysis {
namespace {

using profile::Cost;
using profile::Metric;
using profile::Node;
using profile::NodeId;
using profile::Profile;
using profile::Thread;

/// By node: itself, or the nearest ancestor that was not inlined.
std::vector<NodeId> physical_frames(const Profile& profile) {
    std::vector<NodeId> frames(profile.nodes.size());
    std::iota(frames.begin(), frames.end(), 0);
    for (NodeId id = Node::kFirst; id < frames.size(); ++id) {
        const Node& node = profile.nodes[id];
        if (node.parent >= Node::kFirst && profile.locations[node.location].inlined) frames[id] = frames[node.parent];
    }
    return frames;
}

void fold_inlined_frames(Profile& profile) {
    const std::vector<NodeId> frames = physical_frames(profile);
    for (NodeId id = Node::kFirst; id < frames.size(); ++id)
        profile.nodes[id].parent = frames[profile.nodes[id].parent];
    for (Thread& thread : profile.threads) {
        for (Cost& cost : thread.costs) cost.node = frames[cost.node];
    }
}

std::vector<uint32_t> chosen_threads(const Profile& profile, const Filters& filters) {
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

std::vector<bool> stacks_through(const Profile& profile, const std::vector<bool>& functions) {
    std::vector<bool> kept(profile.nodes.size());
    for (NodeId id = Node::kFirst; id < kept.size(); ++id) {
        const Node& node = profile.nodes[id];
        kept[id] = kept[node.parent] || functions[profile.locations[node.location].function];
    }
    return kept;
}

std::optional<NodeId> stackless_node(const Profile& profile, std::string_view function) {
    for (NodeId id = Node::kFirst; id < profile.nodes.size(); ++id) {
        const Node& node = profile.nodes[id];
        if (node.parent != Node::kStacklessRoot) continue;
        if (profile.functions[profile.locations[node.location].function].name == function) return id;
    }
    return std::nullopt;
}

bool is_of_metric(const Thread& thread, const Cost& cost, Metric metric) {
    if (metric != kWallTime) return cost.metric == metric;
    return cost.metric == profile::kCpuTime || (cost.metric == profile::kOffCpuTime && !thread.helper);
}

Tally tally_of(const Cost& cost) {
    Tally tally = Tally::of(cost.value, cost.metric == profile::kOffCpuTime ? 0 : cost.samples);
    if (cost.activity == profile::Activity::unknown) tally.unseen = tally.exact;
    return tally;
}

Charge charge_at(const Cost& place, const Tally& tally) {
    return {tally, place.node, place.slice, place.region, place.activity};
}

}  // namespace

Selection::Selection(Profile profile, Filters filters) : profile_(std::move(profile)), filters_(std::move(filters)) {
    if (filters_.fold_inlined) fold_inlined_frames(profile_);
    knows_steps_ = !make_one_step_if_none(profile_);
    threads_ = chosen_threads(profile_, filters_);
    for (const uint32_t id : threads_) {
        const auto step = step_of(profile_, id);
        if (step && (steps_.empty() || steps_.back() != step)) steps_.push_back(*step);
    }
    if (!filters_.step.empty()) describe_run_by_step(step_numbered(profile_, filters_.step), profile_.run);
    const bool wall = filters_.clock.empty() ? profile_.run.wall_clock : filters_.clock == "wall";
    time_ = wall ? kWallTime : profile::kCpuTime;
    metric_ = filters_.event.empty() ? time_ : event_metric(event_named(profile_, filters_.event));
    if (const auto all = counted_metrics(); std::ranges::find(all, metric_) == all.end()) {
        throw std::runtime_error("no selected thread counted that event. The report's notes say why.");
    }

    roots_ = physical_frames(profile_);
    hosts_.resize(roots_.size());
    for (NodeId id = Node::kFirst; id < roots_.size(); ++id) {
        hosts_[id] = function_of(roots_[id]);
        roots_[id] = roots_[profile_.nodes[id].parent];
    }
    for (const uint32_t id : threads_) {
        Thread& thread = profile_.threads[id];
        // Whoever asks for a thread by name wants to see where it sleeps.
        thread.helper = thread.helper && filters_.threads.empty();
    }
    unattributed_ = stackless_node(profile_, profile::kUnattributed);
    // Format 1, which lacks the collector's own time, keeps the zeros that it was released with.
    if (std::ranges::any_of(profile_.threads, [](const Thread& thread) { return thread.collector_seconds > 0; }))
        start_up_ = stackless_node(profile_, profile::kStartUp);
    find_attributions();
    if (!filters_.deltas) set_deltas_aside();
    tell_activities_from_compute();

    if (!filters_.function.empty())
        stacks_kept_ = stacks_through(profile_, functions_named(profile_, filters_.function));
    if (!filters_.module.empty()) {
        const std::vector<bool> modules = modules_named(profile_, filters_.module);
        for (const auto& function : profile_.functions) functions_kept_.push_back(modules[function.module]);
    }
    if (!filters_.region.empty()) regions_kept_ = regions_named(profile_, filters_.region);
    if (!filters_.time_range.empty()) seconds_kept_ = seconds_in(profile_, filters_.time_range);
    if (!knows_sum(metric_)) require_places(metric_);
}

void Selection::find_attributions() {
    has_overflows_.resize(profile_.events.size());
    for (const uint32_t id : threads_) {
        for (const Cost& cost : profile_.threads[id].costs) {
            if (is_overflow(cost)) has_overflows_[cost.metric - profile::kFirstEvent] = true;
        }
    }
    total_only_.resize(profile_.events.size());
    for (const Metric metric : counted_metrics()) {
        if (!is_event(metric) || filters_.deltas) continue;
        const size_t event = metric - profile::kFirstEvent;
        total_only_[event] = profile_.events[event].by_deltas && !has_overflows_[event];
    }
}

/// Where some threads have overflows of an event, the others' deltas become unattributed.
void Selection::set_deltas_aside() {
    const std::optional<NodeId> unattributed = stackless_node(profile_, profile::kUnattributed);
    for (size_t event = 0; event < profile_.events.size(); ++event) {
        if (!has_overflows_[event] || !std::exchange(profile_.events[event].by_deltas, false)) continue;
        for (const uint32_t id : threads_) {
            for (Cost& cost : profile_.threads[id].costs) {
                if (cost.metric != event_metric(event) || roots_[cost.node] == Node::kStacklessRoot) continue;
                if (!unattributed) throw std::runtime_error("the profile is damaged: it has no [unattributed].");
                cost = {.node = *unattributed, .value = cost.value, .slice = cost.slice, .metric = cost.metric};
                threads_set_aside_.emplace(cost.metric, id);
            }
        }
    }
}

void Selection::tell_activities_from_compute() {
    const std::optional<NodeId> unattributed = stackless_node(profile_, profile::kUnattributed);
    const auto collector = std::ranges::find(profile_.functions, profile::kCollector, &profile::Function::name) -
                           profile_.functions.begin();
    for (const uint32_t id : threads_) {
        for (Cost& cost : profile_.threads[id].costs) {
            if (cost.activity != profile::Activity::compute) continue;
            if (cost.metric == profile::kCpuTime && cost.node == unattributed) {
                cost.activity = profile::Activity::unknown;
            } else if (function_of(cost.node) == collector) {
                cost.activity = profile::Activity::collector;
            }
        }
    }
}

double Selection::elapsed_seconds() const {
    if (filters_.step.empty()) return profile_.run.seconds;
    const profile::Step& step = profile_.run.steps[step_numbered(profile_, filters_.step)];
    return step.end - step.start;
}

std::vector<Metric> Selection::metrics() const {
    std::vector<Metric> placed = counted_metrics();
    std::erase_if(placed, [&](Metric metric) { return is_total_only(metric); });
    return placed;
}

bool Selection::is_total_only(Metric metric) const {
    return is_event(metric) && total_only_[metric - profile::kFirstEvent];
}

bool Selection::is_total_only(Metric metric, uint32_t thread) const {
    return is_total_only(metric) || threads_set_aside_.contains({metric, thread});
}

bool Selection::knows_sum(Metric metric) const { return !is_total_only(metric) || !filters_places(); }

void Selection::require_places(Metric metric) const {
    if (is_total_only(metric)) refuse_places(metric);
}

void Selection::refuse_places(Metric metric) const {
    throw std::runtime_error(table::printable(name_of(metric)) +
                             " is only a total, since no overflows show where it happened. --by thread lists it. "
                             "--deltas places it by timer "
                             "samples, which is right only for functions that outlast a period.");
}

std::vector<Metric> Selection::counted_metrics() const {
    std::vector<Metric> all = {time_};
    for (size_t event = 0; event < profile_.events.size(); ++event) {
        const bool counted = std::ranges::any_of(threads_, [&](uint32_t id) {
            const auto& totals = profile_.threads[id].event_totals;
            return event < totals.size() && totals[event].has_value();
        });
        if (counted) all.push_back(event_metric(event));
    }
    return all;
}

std::string Selection::name_of(Metric metric) const {
    if (is_event(metric)) return profile_.events[metric - profile::kFirstEvent].name;
    if (metric == kWallTime) return "wall time";
    return metric == profile::kCpuTime ? "CPU time" : "off-CPU time";
}

bool Selection::estimates_stacks(Metric metric) const {
    return is_event(metric) && has_overflows_[metric - profile::kFirstEvent];
}

bool Selection::filters_costs() const { return filters_places() || seconds_kept_; }

bool Selection::filters_places() const {
    return !stacks_kept_.empty() || !functions_kept_.empty() || !regions_kept_.empty();
}

std::vector<Charge> Selection::charges(uint32_t thread, Metric metric, Stacks stacks) const {
    const Thread& record = profile_.threads[thread];
    const bool places_matter = stacks == Stacks::estimated || !stacks_kept_.empty() || !regions_kept_.empty();
    const bool shares_overflows = places_matter && estimates_stacks(metric);
    std::vector<Charge> charges;
    charges.reserve(record.costs.size());
    for (const Cost& cost : record.costs) {
        if (!is_of_metric(record, cost, metric) || (shares_overflows && is_overflow(cost)) || !keeps_place(cost))
            continue;
        const double share = share_in_time_range(record, cost);
        if (share > 0) charges.push_back(charge_at(cost, whole_tally_of(cost).scaled(share)));
    }
    if (shares_overflows) add_overflows(record, metric, stacks, charges);
    return charges;
}

Tally Selection::unfiltered(Metric metric) const {
    Tally sum;
    for (const uint32_t id : threads_) {
        const Thread& thread = profile_.threads[id];
        for (const Cost& cost : thread.costs) {
            if (is_of_metric(thread, cost, metric)) sum += whole_tally_of(cost);
        }
    }
    return sum;
}

double Selection::share_in_time_range(const Thread& thread, const Cost& cost) const {
    if (!seconds_kept_) return 1;
    constexpr double kNanosecond = 1e-9;
    const double from = static_cast<double>(format::Slices::start_of(cost.slice)) * kNanosecond;
    const double to = static_cast<double>(format::Slices::start_of(cost.slice + 1U)) * kNanosecond;
    // A thread's first and last slices hold only the time for which it lived.
    const bool lived = thread.start < to && thread.end > from && thread.end > thread.start;
    const Interval span = lived ? Interval{std::max(from, thread.start), std::min(to, thread.end)} : Interval{from, to};
    const double overlap = std::min(span.high, seconds_kept_->high) - std::max(span.low, seconds_kept_->low);
    return std::max(overlap, 0.0) / (span.high - span.low);
}

Tally Selection::whole_tally_of(const Cost& cost) const {
    Tally tally = tally_of(cost);
    if (is_event(cost.metric) && cost.node == unattributed_) tally.unseen = tally.exact;
    return tally;
}

bool Selection::keeps_place(const Cost& cost) const {
    return (stacks_kept_.empty() || stacks_kept_[cost.node]) &&
           (functions_kept_.empty() || functions_kept_[function_of(cost.node)]) &&
           (regions_kept_.empty() || regions_kept_[cost.region]);
}

bool Selection::is_overflow(const Cost& cost) const {
    return is_event(cost.metric) && cost.samples > 0 && roots_[cost.node] == Node::kStacklessRoot;
}

uint64_t Selection::code_of(NodeId node) const { return uint64_t{hosts_[node]} << 32 | function_of(node); }

void Selection::add_overflows(const Thread& thread, Metric metric, Stacks stacks, std::vector<Charge>& charges) const {
    struct Code {
        Tally overflows;
        double seconds = 0, seconds_kept = 0;
    };
    std::unordered_map<uint64_t, Code> codes;
    std::vector<std::pair<const Cost*, Code*>> overflows;
    std::vector<std::pair<const Cost*, Code*>> lenders;
    const auto in_range = [&](const Cost& cost) { return tally_of(cost).scaled(share_in_time_range(thread, cost)); };
    for (const Cost& cost : thread.costs) {
        if (cost.metric != metric || !is_overflow(cost) || in_range(cost).empty()) continue;
        overflows.emplace_back(&cost, &codes[code_of(cost.node)]).second->overflows += in_range(cost);
    }
    if (overflows.empty()) return;
    for (const Cost& cost : thread.costs) {
        if (cost.metric != profile::kCpuTime || cost.samples == 0) continue;
        const auto code = codes.find(code_of(cost.node));
        if (code == codes.end() || in_range(cost).value <= 0) continue;
        code->second.seconds += in_range(cost).value;
        if (!keeps_place(cost)) continue;
        code->second.seconds_kept += in_range(cost).value;
        if (stacks == Stacks::estimated) lenders.emplace_back(&cost, &code->second);
    }
    for (const auto& [cost, code] : lenders) {
        charges.push_back(charge_at(*cost, code->overflows.scaled(in_range(*cost).value / code->seconds)));
    }
    for (const auto& [cost, code] : overflows) {
        if (code->seconds == 0) {
            if (keeps_place(*cost)) charges.push_back(charge_at(*cost, in_range(*cost)));
        } else if (stacks == Stacks::as_recorded && code->seconds_kept > 0) {
            charges.push_back(charge_at(*cost, in_range(*cost).scaled(code->seconds_kept / code->seconds)));
        }
    }
}

}  // namespace strobo::analysis
