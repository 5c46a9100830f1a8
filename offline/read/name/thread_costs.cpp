// The part of ProcessAdder that makes costs of a thread's entries.

#include <fmt/core.h>

#include "offline/read/name/process_adder.h"
#include "offline/read/name/remarks.h"
#include "offline/read/slices.h"

namespace strobo::read {

using format::Measure;

profile::Cost ProcessAdder::cost_of(const records::Entry& entry, call_tree::CallTree::Path callers,
                                    profile::MetricId metric) {
    const auto place = tree_.place(tree_.extend(callers, namer_.call_of(entry.frame)), entry.openmp);
    uint16_t region = 0;
    if (entry.region != 0) {
        const auto [known, added] = regions_.try_emplace(entry.region);
        if (added) known->second = builder_.region(0, "[unknown region]");
        region = known->second;
    }
    profile::Cost cost{place.node, entry.samples, entry.value, entry.slice, region, metric, place.activity};
    if (activities_)
        cost.activity = activities_->activity_of(place.node, place.activity, static_cast<Measure>(entry.measure));
    if (entry.label) cost.label = amounts_->id_of(entry.label);
    cost.set_squares(entry.squares);
    return cost;
}

void ProcessAdder::add_costs(const records::RecordedThread& recorded, bool process_ended, profile::Thread& thread) {
    const records::Thread& latest = recorded.latest;
    const bool is_final = (latest.flags & format::thread_ended) != 0 || process_ended;
    std::vector<EventEvidence> events(std::min(latest.events.size(), metrics_.size()));
    for (size_t i = 0; i < events.size(); ++i) events[i] = {latest.events[i], is_final};

    std::vector<const records::Entry*> amounts;
    thread.costs.reserve(recorded.entries.size());
    for (const records::Entry& entry : recorded.entries) {
        const auto measure = static_cast<Measure>(entry.measure);
        const size_t column =
            static_cast<size_t>(entry.measure - static_cast<int>(Measure::overflow)) % format::kMaxEvents;
        if (measure < Measure::overflow && entry.value < 0) continue;
        if (measure == Measure::cpu || format::is_off_cpu(measure)) {
            const bool on_cpu = measure == Measure::cpu;
            thread.costs.push_back(
                cost_of(entry, paths_[entry.callers], on_cpu ? profile::kCpuTime : profile::kOffCpuTime));
        } else if (format::is_amount(entry.measure)) {
            amounts.push_back(&entry);
        } else if (measure < Measure::overflow || column >= events.size() || entry.frame == format::kCountAtEnd) {
            continue;
        } else if (entry.measure >= records::Entry::kDelta) {
            events[column].deltas.push_back(cost_of(entry, paths_[entry.callers], metrics_[column]));
        } else if (entry.frame == format::kNoFrame) {
            events[column].unplaced_overflows += entry.value;
        } else {
            events[column].overflows.push_back(cost_of(entry, profile::Node::kStacklessRoot, metrics_[column]));
        }
    }
    // Sums of whole nanoseconds are exact in any order.
    profile::compact(thread.costs);
    for (profile::Cost& cost : thread.costs) cost.value *= kNanosecond;

    for (size_t i = 0; i < events.size(); ++i) add_event(i, std::move(events[i]), thread);
    for (const records::Entry* entry : amounts) add_amount(*entry, thread);
    thread.costs.shrink_to_fit();
}

void ProcessAdder::add_amount(const records::Entry& entry, profile::Thread& thread) {
    const auto metric = amounts_->metric_of(format::amount_of(entry.measure));
    if (!metric || (entry.value <= 0 && !format::is_level(entry.measure))) return;
    profile::Cost& cost = thread.costs.emplace_back(cost_of(entry, paths_[entry.callers], *metric));
    if (entry.frame == format::kNoFrame)
        cost.node = builder_.marker_node(profile::Node::kStacklessRoot, profile::Marker::unattributed);
}

void ProcessAdder::add_event(size_t column, EventEvidence evidence, profile::Thread& thread) {
    const profile::MetricId metric = metrics_[column];
    profile::Metric& event = part_.profile.metrics[metric];
    thread.totals.resize(part_.profile.metrics.size());
    if ((evidence.total.status & format::event_counted) == 0 || thread.totals[metric]) return;
    if (!is_possible(evidence, thread.cpu_seconds)) {
        add_once(part_.profile.run.warnings,
                 fmt::format("The count of {} is impossible on some threads, and is left out there: it is negative, or "
                             "far more than their CPU time allows.",
                             event.name));
        return;
    }
    if ((evidence.total.status & format::event_lost) != 0) {
        add_once(part_.profile.run.warnings,
                 fmt::format("Counting of {} stopped early on some threads, so its figures are too low.", event.name));
    }
    auto& [seconds, counted] = part_.images.back().counted_seconds[column];
    seconds += thread.cpu_seconds;
    counted += thread.cpu_seconds * std::min(evidence.total.share, 1.0);

    profile::compact(evidence.deltas);
    profile::compact(evidence.overflows);
    const EventCosts costs = share_out(std::move(evidence));
    event.by_deltas |= costs.by_deltas;
    thread.totals[metric] = costs.total;
    thread.costs.insert(thread.costs.end(), costs.placed.begin(), costs.placed.end());
    if (costs.unplaced > 0) {
        thread.costs.push_back(
            {.node = builder_.marker_node(profile::Node::kStacklessRoot, profile::Marker::unattributed),
             .value = costs.unplaced,
             .slice = slice_at(thread.start),
             .metric = metric});
    }
}

}  // namespace strobo::read
