#include "collector/sampled_counts/thread_counters.h"

#include <algorithm>
#include <utility>

#include "collector/sampled_counts/process_plan.h"
#include "runtime/safe/perf/access.h"

namespace strobo::collector {
namespace {

using perf::Plan;
using perf::Usage;

}  // namespace

std::span<LiveCounter> ThreadCounters::counters_of(size_t source) noexcept {
    const Plan::Source& planned = process_plan.plan.sources[source];
    return {counters_ + planned.first_counter, planned.counter_count};
}

void ThreadCounters::advance_usage(size_t source, const rusage* usage, uint64_t ran) noexcept {
    Source& state = sources_[source];
    const auto time = static_cast<int64_t>(ran);
    if (usage == nullptr) {
        state.count.add_uncovered(time);
        return;
    }
    const int64_t now = count_in(*usage, process_plan.plan.sources[source].usage);
    const int64_t count = now - std::exchange(state.last_usage, now);
    state.count.add({count, time, time});
    state.unplaced += count;
}

void ThreadCounters::advance_counters(size_t source, Snapshots snapshots, uint64_t ran) noexcept {
    Source& state = sources_[source];
    const auto time = static_cast<int64_t>(ran);
    if (!opened_) {
        state.count.add({0, time, 0});
        return;
    }
    perf::Stretch kinds[perf::CorePmus::kMost];
    size_t kind_count = 0;
    bool throttled = false;
    for (LiveCounter& counter : counters_of(source)) {
        const LiveCounter::Snapshot& snapshot = snapshots[&counter - counters_];
        state.lost = state.lost || !snapshot.is_valid;
        kinds[kind_count++] = snapshot.is_valid ? counter.advance(snapshot, ran) : perf::Stretch{};
        throttled = throttled || counter.ring().throttled();
    }
    if (state.lost || kind_count == 0) {
        state.count.add_uncovered(time);
        return;
    }
    const perf::Stretch sum = perf::across_cores({kinds, kind_count});
    // The kernel stopped a throttled counter for a time that it doesn't tell.
    state.count.add(throttled ? perf::Stretch{0, sum.enabled, 0} : sum, process_plan.plan.sources[source].partial);
}

bool ThreadCounters::take_turns() const noexcept {
    return std::any_of(sources_, sources_ + process_plan.plan.source_count, [](const Source& source) {
        return source.count.raw().running < source.count.raw().enabled / 10 * 9;
    });
}

uint32_t ThreadCounters::status_of(size_t source) const noexcept {
    const Source& state = sources_[source];
    const Plan::Source& planned = process_plan.plan.sources[source];
    if (planned.usage == Usage::none && (!was_opened_ || (state.lost && state.count.raw().running == 0))) return 0;
    // Until its ring opens, a thread's faults count as overflows that had no place.
    const bool overflows = opened_ ? state.overflows : planned.counter_count > 0;
    const bool incomplete = state.lost || (planned.partial && state.count.counted_share() < 0.99);
    return format::event_counted | (overflows ? format::event_overflows : 0U) | (incomplete ? format::event_lost : 0U);
}

EventTotal ThreadCounters::total_of(std::span<const Plan::Term> terms) const noexcept {
    constexpr uint32_t kNeedsEveryTerm = format::event_counted | format::event_overflows;
    constexpr double kWholeShare = 1'000'000;
    perf::WeightedSum sum;
    uint32_t status = kNeedsEveryTerm;
    for (const Plan::Term& term : terms) {
        sum.add(term.weight, sources_[term.source].count);
        const uint32_t part = status_of(term.source);
        status = (status & part) | ((status | part) & ~kNeedsEveryTerm);
        if (term.weight < 0) status &= ~format::event_overflows;
    }
    if (!sum.known() || (status & format::event_counted) == 0) return {};
    return {static_cast<int64_t>(sum.value()), status, static_cast<uint32_t>(kWholeShare * sum.counted_share())};
}

void ThreadCounters::add_up_totals() noexcept {
    const Plan& plan = process_plan.plan;
    size_t end = 0;
    for (size_t column = 0; column < plan.column_count; ++column) {
        const size_t first = end;
        while (end < plan.term_count && plan.terms[end].column == column) ++end;
        totals_[column] = total_of({plan.terms + first, end - first});
    }
}

void ThreadCounters::refresh_rings(size_t source) noexcept {
    if (!opened_) return;
    for (LiveCounter& counter : counters_of(source)) {
        const size_t bytes = counter.ring().refresh();
        if (counter.has_fixed_period()) sources_[source].retune = counter.wants_new_period(bytes);
    }
}

// The counters go on while they are read. So all are read before anything is worked out, or the last would count that
// work on all the others as the program's.
void ThreadCounters::read_all(Snapshots snapshots, bool own_thread) const noexcept {
    const Plan& plan = process_plan.plan;
    for (const Plan::Source& source : std::span(plan.sources, plan.source_count)) {
        for (size_t index = source.first_counter; index < source.first_counter + source.counter_count; ++index) {
            const bool is_read = source.usage == Usage::none && counters_[index].is_open();
            snapshots[index] = is_read ? counters_[index].read(own_thread) : LiveCounter::Snapshot{};
        }
    }
}

void ThreadCounters::advance_all_counters(uint64_t cpu) noexcept {
    LiveCounter::Snapshot snapshots[Plan::kMaxCounters];
    read_all(snapshots, !from_outside_);
    for (size_t source = 0; source < process_plan.plan.source_count; ++source) {
        if (process_plan.plan.sources[source].usage != Usage::none) continue;
        refresh_rings(source);
        advance_counters(source, snapshots, since_update(cpu));
    }
}

void ThreadCounters::advance_all_usage(const rusage* usage, uint64_t cpu) noexcept {
    const Plan& plan = process_plan.plan;
    for (size_t source = 0; source < plan.source_count; ++source) {
        if (plan.sources[source].usage == Usage::none) continue;
        refresh_rings(source);
        advance_usage(source, usage, since_update(cpu));
    }
    cpu_ += since_update(cpu);
    add_up_totals();
    next_source_ = 0;
    next_term_ = plan.term_count;
}

void ThreadCounters::update(const rusage& usage, uint64_t cpu) noexcept {
    from_outside_ = false;
    advance_all_counters(cpu);
    advance_all_usage(&usage, cpu);
}

void ThreadCounters::read_before_end(uint64_t cpu, bool own_thread) noexcept {
    from_outside_ = !own_thread;
    advance_all_counters(cpu);
}

void ThreadCounters::update_from_outside(const rusage* usage, uint64_t cpu) noexcept {
    from_outside_ = true;
    advance_all_usage(usage, cpu);
}

void ThreadCounters::skip_all(const rusage& usage, uint64_t cpu) noexcept {
    const Plan& plan = process_plan.plan;
    const uint64_t ran = since_update(cpu);
    cpu_ += ran;
    for (size_t source = 0; source < plan.source_count; ++source) {
        Source& state = sources_[source];
        const Usage kind = plan.sources[source].usage;
        const int64_t now = count_in(usage, kind);
        const int64_t skipped = now - std::exchange(state.last_usage, now);
        for (LiveCounter& counter : counters_of(source)) {
            if (!counter.is_open()) continue;
            counter.ring().refresh();
            state.unplaced += skipped;
            for (Placed placed{}; counter.ring().next(placed);) state.unplaced -= static_cast<int64_t>(placed.count);
            state.unplaced = std::min(state.unplaced, static_cast<int64_t>(counter.fixed_period()) - 1);
        }
    }
    if (!opened_) return;
    // While sampling is paused, counters are only skipped. Their overflows must stay within their budget then too.
    for (LiveCounter& counter : std::span(counters_, plan.counter_count)) counter.change_hardware_period(tid_);
    // This comes last, since whatever follows it is counted.
    LiveCounter::Snapshot snapshots[Plan::kMaxCounters];
    read_all(snapshots, true);
    for (size_t index = 0; index < plan.counter_count; ++index) {
        if (snapshots[index].is_valid) counters_[index].advance(snapshots[index], ran);
    }
}

// getrusage sees every fault, and the ring only those in user mode, of which less than a period can be still to come.
bool ThreadCounters::next_without_record(size_t source, Placed& placed) noexcept {
    Source& state = sources_[source];
    if (!opened_) state.before_ring += std::exchange(state.unplaced, 0);
    if (state.before_ring > 0) {
        placed = {0, static_cast<uint64_t>(std::exchange(state.before_ring, 0)), 0};
        return true;
    }
    if (!opened_ || !state.overflows) return false;
    const int64_t in_kernel = state.unplaced - (static_cast<int64_t>(counters_of(source).front().fixed_period()) - 1);
    if (in_kernel <= 0) return false;
    state.unplaced -= in_kernel;
    placed = {from_outside_ ? 0 : Overflow::kHere, static_cast<uint64_t>(in_kernel), 1};
    return true;
}

bool ThreadCounters::next_of_source(size_t source, Placed& placed) noexcept {
    Source& state = sources_[source];
    const Plan::Source& planned = process_plan.plan.sources[source];
    for (LiveCounter& counter : counters_of(source)) {
        if (!opened_ || state.lost || !counter.ring().next(placed)) continue;
        state.unplaced -= static_cast<int64_t>(placed.count);
        placed.count = state.count.scale(static_cast<int64_t>(placed.count));
        return true;
    }
    if (planned.usage != Usage::none && planned.counter_count > 0 && next_without_record(source, placed)) return true;
    if (std::exchange(state.retune, false) && opened_ && !from_outside_) {
        counters_[planned.first_counter].change_period(request_for(planned.first_counter, -1));
        state.unplaced = 0;
    }
    return false;
}

bool ThreadCounters::next_overflow(Overflow& overflow) noexcept {
    const Plan& plan = process_plan.plan;
    while (next_source_ < plan.source_count) {
        while (next_term_ < plan.term_count) {
            const Plan::Term& term = plan.terms[next_term_++];
            if (term.source != next_source_ || (totals_[term.column].status & format::event_overflows) == 0) continue;
            overflow = {term.column, placed_.address, term.weight * static_cast<int64_t>(placed_.count),
                        placed_.samples};
            return true;
        }
        if (next_of_source(next_source_, placed_)) {
            next_term_ = 0;
        } else {
            ++next_source_;
        }
    }
    return false;
}

std::span<const EventTotal> ThreadCounters::totals() const noexcept {
    return {totals_, process_plan.plan.column_count};
}

}  // namespace strobo::collector
