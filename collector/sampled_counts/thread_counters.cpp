#include "collector/sampled_counts/thread_counters.h"

#include <algorithm>
#include <utility>

#include "collector/sampled_counts/process_plan.h"
#include "runtime/safe/perf/access.h"

namespace strobo::collector {
namespace {

using perf::Plan;
using perf::Usage;

constexpr int64_t kWholeShare = 1'000'000;

uint32_t share_of(int64_t part, int64_t whole) noexcept {
    if (part >= whole) return kWholeShare;
    return static_cast<uint32_t>(kWholeShare * std::max(0.0, static_cast<double>(part) / static_cast<double>(whole)));
}

}  // namespace

std::span<LiveCounter> ThreadCounters::counters_of(size_t source) noexcept {
    const Plan::Source& planned = process_plan.plan.sources[source];
    return {counters_ + planned.first_counter, planned.counter_count};
}

void ThreadCounters::advance_usage(size_t source, const rusage* usage, uint64_t ran) noexcept {
    Source& state = sources_[source];
    const auto time = static_cast<int64_t>(ran);
    if (usage == nullptr) {
        state.uncovered += time;
        return;
    }
    const int64_t now = count_in(*usage, process_plan.plan.sources[source].usage);
    const int64_t count = now - std::exchange(state.last_usage, now);
    state.count.add({count, time, time});
    state.unplaced += count;
}

void ThreadCounters::advance_counters(size_t source, uint64_t ran) noexcept {
    Source& state = sources_[source];
    const auto time = static_cast<int64_t>(ran);
    if (!opened_) {
        state.count.add({0, time, 0});
        return;
    }
    Stretch kinds[perf::CorePmus::kMost];
    size_t kind_count = 0;
    bool throttled = false;
    for (LiveCounter& counter : counters_of(source)) {
        const std::optional<Stretch> seen = counter.is_open() ? counter.read(ran, !from_outside_) : std::nullopt;
        state.lost = state.lost || !seen;
        kinds[kind_count++] = seen.value_or(Stretch{});
        throttled = throttled || counter.ring().throttled();
    }
    if (state.lost || kind_count == 0) {
        state.uncovered += time;
        return;
    }
    Stretch sum = across_cores({kinds, kind_count});
    if (process_plan.plan.sources[source].partial) {
        // What it would have counted on the other kind of core can't be told from this kind.
        state.uncovered += sum.enabled - sum.running;
        sum.enabled = sum.running;
    }
    state.count.add(throttled ? Stretch{0, sum.enabled, 0} : sum);
}

bool ThreadCounters::take_turns() const noexcept {
    return std::any_of(sources_, sources_ + process_plan.plan.source_count, [](const Source& source) {
        return source.count.raw().running < source.count.raw().enabled / 10 * 9;
    });
}

EventTotal ThreadCounters::total_of(size_t source) const noexcept {
    const Source& state = sources_[source];
    const Plan::Source& planned = process_plan.plan.sources[source];
    const Stretch& raw = state.count.raw();
    const bool never_counted = planned.usage == Usage::none && (!was_opened_ || (state.lost && raw.running == 0));
    if (never_counted || !state.count.known()) return {};
    const uint32_t share = share_of(raw.running, raw.enabled + state.uncovered);
    // Until its ring opens, a thread's faults count as overflows that had no place.
    const bool overflows = opened_ ? state.overflows : planned.counter_count > 0;
    const bool incomplete = state.lost || (planned.partial && share < kWholeShare / 100 * 99);
    return {state.count.total(),
            format::event_counted | (overflows ? format::event_overflows : 0U) | (incomplete ? format::event_lost : 0U),
            share};
}

void ThreadCounters::add_up_totals() noexcept {
    constexpr uint32_t kNeedsEveryTerm = format::event_counted | format::event_overflows;
    const Plan& plan = process_plan.plan;
    std::fill_n(totals_, plan.column_count, EventTotal{0, kNeedsEveryTerm, kWholeShare});
    for (const Plan::Term& term : std::span(plan.terms, plan.term_count)) {
        EventTotal& column = totals_[term.column];
        const EventTotal part = total_of(term.source);
        column.count += term.weight * part.count;
        column.status = (column.status & part.status) | ((column.status | part.status) & ~kNeedsEveryTerm);
        if (term.weight < 0) column.status &= ~format::event_overflows;
        column.share = std::min(column.share, part.share);
    }
    for (EventTotal& column : std::span(totals_, plan.column_count)) {
        if ((column.status & format::event_counted) == 0) column = {};
    }
}

void ThreadCounters::refresh_rings(size_t source) noexcept {
    if (!opened_) return;
    for (LiveCounter& counter : counters_of(source)) {
        const size_t bytes = counter.ring().refresh();
        if (counter.has_fixed_period()) sources_[source].retune = counter.wants_new_period(bytes);
    }
}

void ThreadCounters::advance_all_counters(uint64_t cpu) noexcept {
    for (size_t source = 0; source < process_plan.plan.source_count; ++source) {
        if (process_plan.plan.sources[source].usage != Usage::none) continue;
        refresh_rings(source);
        advance_counters(source, since_update(cpu));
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
            if (kind == Usage::none && !state.lost) counter.read(ran, true);
            counter.ring().refresh();
            state.unplaced += skipped;
            for (Placed placed{}; counter.ring().next(placed);) state.unplaced -= static_cast<int64_t>(placed.count);
            state.unplaced = std::min(state.unplaced, static_cast<int64_t>(counter.fixed_period()) - 1);
        }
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
