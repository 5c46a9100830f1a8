// The part of Selection that turns a thread's costs into charges.

#include <algorithm>
#include <map>
#include <memory_resource>
#include <unordered_map>
#include <utility>

#include "offline/analysis/selection.h"

namespace strobo::analysis {
namespace {

using profile::Cost;
using profile::MetricId;
using profile::Thread;

/// A Selection has sorted them by metric. A large job's costs are far beyond the caches, so most are never touched.
std::span<const Cost> costs_of(const Thread& thread, MetricId metric) {
    static_assert(profile::kCpuTime == 0 && profile::kOffCpuTime == 1);
    const bool is_wall = metric == profile::kWallTime;
    const MetricId last = !is_wall ? metric : thread.helper ? profile::kCpuTime : profile::kOffCpuTime;
    const auto first = is_wall || metric == profile::kCpuTime
                           ? thread.costs.begin()
                           : std::ranges::lower_bound(thread.costs, metric, {}, &Cost::metric);
    return {first, std::find_if(first, thread.costs.end(), [&](const Cost& cost) { return cost.metric > last; })};
}

/// An interpreter maps these for one function, and any other's small objects may then fill them.
bool is_arena(const profile::Profile& profile, profile::NodeId node) {
    const profile::NodeId caller = profile.nodes[node].parent;
    return caller >= profile::Node::kFirst && profile.function_at(caller).kind == profile::CodeKind::interpreter &&
           profile.function_at(node).name.find("mmap") != std::string::npos;
}

}  // namespace

Charge Selection::charge_at(const Cost& place, const Tally& tally) const {
    const profile::NodeId node = moves_charges_ ? holder_of(place.node) : place.node;
    return {tally, node, place.slice, place.region, place.activity, kinds_[place.node], place.label};
}

std::vector<Charge> Selection::charges(uint32_t thread, MetricId metric, Stacks stacks) const {
    return charges_at(peaks_[metric], thread, metric, stacks);
}

// This is the inner loop of every report.
[[gnu::flatten]] std::vector<Charge> Selection::charges_at(std::optional<Moment> moment, uint32_t thread,
                                                           MetricId metric, Stacks stacks) const {
    const Thread& record = profile_.threads[thread];
    if (moment && moment->process != record.process) return {};
    const bool is_level = about(metric).combine == profile::Combine::peak;
    const std::span<const Cost> costs = costs_of(record, metric);
    const auto needs_callers = [&](const Cost& cost) { return is_overflow(cost) && lacks_holder(cost.node); };
    const bool shares_overflows = estimates_stacks(metric) && (stacks == Stacks::estimated || filter_.by_context() ||
                                                               std::ranges::any_of(costs, needs_callers));
    std::vector<Charge> charges;
    charges.reserve(costs.size());
    for (const Cost& cost : costs) {
        if ((moment && cost.slice != moment->slice) || (shares_overflows && is_overflow(cost))) continue;
        if (!filter_.keeps_place(cost)) continue;
        if (!filter_.by_time()) {
            charges.push_back(charge_at(cost, tally_of(record, cost)));
        } else if (const double share = filter_.share_in_time_range(record, cost); share > 0) {
            // A level is as high in a part of its slice as in the whole.
            charges.push_back(charge_at(cost, tally_of(record, cost).scaled(is_level ? 1 : share)));
        }
    }
    if (shares_overflows) add_overflows(record, metric, stacks, charges);
    return charges;
}

std::optional<Selection::Moment> Selection::peak_of(std::span<const uint32_t> threads, MetricId metric) const {
    if (about(metric).combine != profile::Combine::peak) return std::nullopt;
    std::map<Moment, double> levels;
    for (const uint32_t id : threads) {
        const Thread& thread = profile_.threads[id];
        // A filter of places doesn't move the peak, or a part could exceed its figure in the unfiltered report.
        for (const Cost& cost : costs_of(thread, metric)) {
            if (!filter_.by_time() || filter_.share_in_time_range(thread, cost) > 0)
                levels[{thread.process, cost.slice}] += cost.value;
        }
    }
    const auto highest = std::ranges::max_element(levels, {}, [](const auto& level) { return level.second; });
    return highest != levels.end() ? std::optional(highest->first) : std::nullopt;
}

Tally Selection::figure_of(std::span<const uint32_t> threads, MetricId event) const {
    Tally sum;
    if (filters_costs() || about(event).combine == profile::Combine::peak) {
        visit_own_charges(threads, event, [&](const Charge& charge) { sum += charge.tally; });
        return sum;
    }
    for (const uint32_t id : threads) sum += Tally::of(profile_.threads[id].total(event).value_or(0), 0);
    return sum;
}

Tally Selection::unfiltered(MetricId metric) const {
    const std::optional<Moment> peak = peaks_[metric];
    Tally sum;
    if (!peak && about(metric).combine == profile::Combine::peak) return sum;
    for (const uint32_t id : threads_) {
        const Thread& thread = profile_.threads[id];
        for (const Cost& cost : costs_of(thread, metric)) {
            if (!peak || *peak == Moment{thread.process, cost.slice}) sum += tally_of(thread, cost);
        }
    }
    return sum;
}

Tally Selection::tally_of(const Thread& thread, const Cost& cost) const {
    Tally tally = cost.metric == profile::kOffCpuTime ? Tally::of(cost.value, 0) : Tally::of(cost);
    const bool unseen = profile_.activities[cost.activity].role == profile::Activity::Role::unseen ||
                        (cost.node == unattributed_ && cost.metric != profile::kCpuTime);
    if (unseen) tally.unseen = tally.exact;
    tally.has_waited = cost.metric == profile::kOffCpuTime && !unseen;
    tally.has_open_total = cost.samples > 0 && about(cost.metric).on_request;
    const bool by_next_sample =
        cost.label != 0 && profile_.labels[cost.label].kind == profile::Label::Kind::by_next_sample;
    if (by_next_sample || (cost.metric == held_ && is_arena(profile_, cost.node))) tally.guessed = tally.value;
    if (cost.metric == profile::kCpuTime) tally.take_doubts_of(thread);
    return tally;
}

bool Selection::is_overflow(const Cost& cost) const {
    const profile::Metric& metric = about(cost.metric);
    return metric.source == profile::Metric::Source::counter && metric.combine == profile::Combine::sum &&
           cost.samples > 0 && roots_[cost.node] == profile::Node::kStacklessRoot;
}

void Selection::add_overflows(const Thread& thread, MetricId metric, Stacks stacks,
                              std::vector<Charge>& charges) const {
    struct Code {
        Tally overflows;
        double seconds = 0, seconds_kept = 0;
        bool takes_callers = false, lacks_holder = false;
        bool knows_times = false;  ///< Some samples are beside its faults, and only those take a share.
        /// The function and line that hold its last sample. To share it among several is to guess.
        std::optional<std::pair<profile::FunctionId, uint32_t>> row;
    };
    // A function's inlined copies in other functions have callers of their own.
    const auto code_of = [&](profile::NodeId node) { return uint64_t{hosts_[node]} << 32 | function_of(node); };
    struct Placed {
        const Cost* cost;
        Code* code;
        Tally in_range;
    };
    // This runs for every thread, and most need no more memory than this.
    std::byte room[16 * 1024];
    std::pmr::monotonic_buffer_resource memory(room, sizeof room);
    std::pmr::unordered_map<uint64_t, Code> codes(&memory);
    std::pmr::vector<Placed> overflows(&memory);
    std::pmr::vector<Placed> samples(&memory);
    const auto in_range = [&](const Cost& cost) {
        return tally_of(thread, cost).scaled(filter_.share_in_time_range(thread, cost));
    };
    for (const Cost& cost : costs_of(thread, metric)) {
        const Tally tally = is_overflow(cost) ? in_range(cost) : Tally{};
        if (tally.empty()) continue;
        Code& code = codes[code_of(cost.node)];
        overflows.push_back({&cost, &code, tally});
        code.overflows += tally;
        code.lacks_holder = code.lacks_holder || lacks_holder(cost.node);
        code.takes_callers = code.lacks_holder || stacks == Stacks::estimated;
    }
    if (overflows.empty()) return;
    const bool is_faults = about(metric).name == profile::kPageFaults;
    const auto is_beside_faults = [&](const Cost& cost) {
        return is_faults && profile_.labels[cost.label].kind == profile::Label::Kind::beside_faults;
    };
    for (const Cost& cost : costs_of(thread, profile::kCpuTime)) {
        const auto code = cost.samples > 0 ? codes.find(code_of(cost.node)) : codes.end();
        const Tally tally = code != codes.end() ? in_range(cost) : Tally{};
        if (tally.value <= 0) continue;
        Code& shared = code->second;
        samples.push_back({&cost, &shared, tally});
        shared.knows_times = shared.knows_times || is_beside_faults(cost);
        if (!shared.lacks_holder) continue;
        const profile::Frame& holder = profile_.frame_at(holder_of(cost.node));
        const std::pair row(holder.function, filters_.by_line ? holder.line : 0);
        if (std::exchange(shared.row, row).value_or(row) != row) shared.overflows.guessed = shared.overflows.value;
    }
    std::erase_if(samples,
                  [&](const Placed& sample) { return sample.code->knows_times && !is_beside_faults(*sample.cost); });
    for (const auto& [cost, code, tally] : samples) {
        code->seconds += tally.value;
        code->seconds_kept += filter_.keeps_place(*cost) ? tally.value : 0;
    }
    std::erase_if(samples, [&](const Placed& sample) {
        return !sample.code->takes_callers || !filter_.keeps_place(*sample.cost);
    });
    for (const auto& [cost, code, tally] : samples)
        charges.push_back(charge_at(*cost, code->overflows.scaled(tally.value / code->seconds)));
    for (auto [cost, code, tally] : overflows) {
        if (code->seconds == 0) {
            // It keeps a row of its own, and any function may have called it.
            if (code->lacks_holder) tally.guessed = tally.value;
            if (filter_.keeps_place(*cost)) charges.push_back(charge_at(*cost, tally));
        } else if (!code->takes_callers && code->seconds_kept > 0) {
            charges.push_back(charge_at(*cost, tally.scaled(code->seconds_kept / code->seconds)));
        }
    }
}

}  // namespace strobo::analysis
