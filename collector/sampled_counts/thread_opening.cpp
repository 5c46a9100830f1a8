// The part of ThreadCounters that opens and closes its counters.

#include <algorithm>
#include <utility>

#include "collector/sampled_counts/process_plan.h"
#include "collector/sampled_counts/thread_counters.h"
#include "collector/system/errand.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {
namespace {

bool only_shows_overflows(size_t counter) noexcept {
    const std::span sources(process_plan.plan.sources, process_plan.plan.source_count);
    return std::ranges::any_of(sources, [&](const perf::Plan::Source& source) {
        return source.usage != perf::Usage::none && source.counter_count > 0 && source.first_counter == counter;
    });
}

bool needs_no_descriptor(size_t counter) noexcept {
    return only_shows_overflows(counter) ||
           (process_plan.plan.counters[counter].encoding.on_core && process_plan.user_reads);
}

}  // namespace

LiveCounter::Request ThreadCounters::request_for(size_t counter, int group) const noexcept {
    return {process_plan.plan.counters[counter], tid_, group, only_shows_overflows(counter)};
}

void ThreadCounters::open_without_descriptors() noexcept {
    const perf::Plan& plan = process_plan.plan;
    int descriptors[perf::Plan::kMaxCounters];
    std::ranges::fill(descriptors, -1);
    bool all_readable = true;
    for (size_t index = 0; index < plan.counter_count; ++index) {
        if (!needs_no_descriptor(index)) continue;
        LiveCounter& counter = counters_[index];
        descriptors[index] = counter.open(request_for(index, std::max(-1, descriptors[plan.counters[index].leader])));
        if (descriptors[index] < 0 || !plan.counters[index].encoding.on_core || counter.readable_by_page()) continue;
        all_readable = false;
        if (counter.mapped()) process_plan.user_reads = false;
    }
    for (size_t index = 0; index < plan.counter_count; ++index) {
        // A group's descriptors must share a table, so either all of the core's events keep one or none does.
        if (!all_readable && plan.counters[index].encoding.on_core) counters_[index].close();
        if (descriptors[index] >= 0) raw_call(SYS_close, descriptors[index]);
    }
}

void ThreadCounters::open_with_descriptors() noexcept {
    const perf::Plan& plan = process_plan.plan;
    for (size_t index = 0; index < plan.counter_count; ++index) {
        LiveCounter& counter = counters_[index];
        if (counter.is_open() || only_shows_overflows(index)) continue;
        const int descriptor = counter.open(request_for(index, counters_[plan.counters[index].leader].descriptor()));
        if (descriptor >= 0) counter.keep(descriptor);
        if (!counter.is_open()) process_plan.open_failed = true;
    }
}

void ThreadCounters::open_counters() noexcept {
    const perf::Plan& plan = process_plan.plan;
    opened_ = was_opened_ = true;
    if (!process_plan.perf_event_allowed) {
        // The plan was made before some parent of this process put a filter in place.
        for (size_t index = 0; index < plan.counter_count; ++index) {
            if (!only_shows_overflows(index)) process_plan.open_failed = true;
        }
        return;
    }
    bool errand = false;
    for (size_t index = 0; index < plan.counter_count; ++index) errand = errand || needs_no_descriptor(index);
    if (errand) run_errand([this] { open_without_descriptors(); });
    open_with_descriptors();
    for (size_t index = 0; index < plan.counter_count; ++index) {
        if (counters_[index].is_open() && !only_shows_overflows(index)) counters_[index].count_from_now();
    }
    for (size_t source = 0; source < plan.source_count; ++source) {
        const std::span<LiveCounter> own = counters_of(source);
        sources_[source].overflows =
            !own.empty() && std::ranges::all_of(own, [](LiveCounter& counter) { return counter.ring().attached(); });
    }
}

void ThreadCounters::start(int tid, const rusage& usage) noexcept {
    const perf::Plan& plan = process_plan.plan;
    tid_ = tid;
    next_source_ = plan.source_count;
    rusage before{};
    rusage after{};
    if (!process_plan.defaults || !process_plan.perf_event_allowed) {
        // The faults and context switches of opening are not the program's.
        raw_call(SYS_getrusage, RUSAGE_THREAD, &before);
        open_counters();
        raw_call(SYS_getrusage, RUSAGE_THREAD, &after);
    }
    for (size_t source = 0; source < plan.source_count; ++source) {
        const perf::Usage kind = plan.sources[source].usage;
        sources_[source].last_usage = count_in(usage, kind) + count_in(after, kind) - count_in(before, kind);
    }
    add_up_totals();
}

void ThreadCounters::open_defaults() noexcept {
    open_counters();
    for (Source& source : std::span(sources_, process_plan.plan.source_count)) {
        source.before_ring += std::exchange(source.unplaced, 0);
    }
    add_up_totals();
}

void ThreadCounters::close_counters() noexcept {
    for (size_t index = 0; index < process_plan.plan.counter_count; ++index) counters_[index].close();
    opened_ = false;
}

void ThreadCounters::close() noexcept {
    // Only what the plan uses, so that the rest of this object is never paged in.
    const perf::Plan& plan = process_plan.plan;
    if (opened_) close_counters();
    std::fill_n(sources_, plan.source_count, Source{});
    std::fill_n(totals_, plan.column_count, EventTotal{});
    opened_ = was_opened_ = from_outside_ = false;
    cpu_ = 0;
    placed_ = {};
    recorded_at_end = {};
}

void forget_counters_after_fork() noexcept {
    KeptDescriptor::close_all_after_fork();
    process_plan.locked_bytes_left = 3 * process_plan.locked_bytes_for_clocks;
}

}  // namespace strobo::collector
