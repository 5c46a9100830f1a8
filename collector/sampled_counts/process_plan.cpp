#include "collector/sampled_counts/process_plan.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "collector/sampled_counts/resolver.h"
#include "collector/sampled_counts/thread_counters.h"
#include "collector/system/fallbacks.h"
#include "collector/system/limits.h"
#include "runtime/safe/perf/access.h"
#include "runtime/safe/perf/counter.h"
#include "runtime/safe/settings/words.h"

namespace strobo::collector {

constinit ProcessPlan process_plan{};

namespace {

using perf::Plan;
using perf::Usage;

std::string_view column_names[format::kMaxEvents];
char events_note[320];

/// Adds a column that is one source, and returns that source for its counters to be added.
Plan::Source& add_plain_column(Plan& plan, std::string_view name, Usage usage) noexcept {
    std::ranges::copy(name, plan.names[plan.column_count]);
    const auto column = static_cast<uint8_t>(plan.column_count++);
    plan.terms[plan.term_count++] = {column, column, 1};
    return plan.sources[plan.source_count++] = {usage, false, static_cast<uint8_t>(plan.counter_count), 0};
}

void add_counter(Plan& plan, Plan::Source& source, const perf::Encoding& encoding, size_t leader) noexcept {
    plan.counters[plan.counter_count++] = {encoding, static_cast<uint8_t>(leader), true};
    ++source.counter_count;
}

void add_core_column(Plan& plan, std::string_view name, perf_hw_id id, const perf::CorePmus& cores) noexcept {
    Plan::Source& source = add_plain_column(plan, name, Usage::none);
    for (size_t kind = 0; kind < cores.count; ++kind) {
        const perf::Encoding event = perf::hardware_event(id);
        // The first column's counters lead the groups.
        add_counter(plan, source, cores.count > 1 ? perf::aimed_at(event, cores.types[kind]) : event, kind);
    }
}

void note_missing_defaults(int error, bool has_pmu) noexcept {
    constexpr char kMissing[] = "no cycles or instructions";
    // Finding the reason for a refusal takes another call.
    if (fallbacks.perf) {
        std::snprintf(events_note, sizeof events_note,
                      "%s, and page faults only as a total: a seccomp filter forbids perf_event_open", kMissing);
        return;
    }
    const perf::Refusal core = has_pmu ? perf::explain_refusal(error, perf::hardware_event({})) : perf::kNoPmu;
    if (error == 0) {
        std::snprintf(events_note, sizeof events_note, "%s: %s", kMissing, core.reason);
        return;
    }
    const perf::Refusal any = perf::explain_refusal(error, perf::software_event({}));
    std::snprintf(events_note, sizeof events_note, "%s, and page faults only as a total: %s%s%s; %s", kMissing,
                  has_pmu ? "" : core.reason, has_pmu ? "" : ", and ", any.reason, any.remedy);
}

void plan_defaults(Plan& plan, int error) noexcept {
    const perf::CorePmus cores = perf::core_pmus();
    if (error == 0 && cores.count > 0) {
        add_core_column(plan, "cycles", PERF_COUNT_HW_CPU_CYCLES, cores);
        add_core_column(plan, "instructions", PERF_COUNT_HW_INSTRUCTIONS, cores);
    } else {
        note_missing_defaults(error, cores.count > 0);
    }
    Plan::Source& faults = add_plain_column(plan, "page-faults", Usage::faults);
    add_counter(plan, faults, perf::software_event(PERF_COUNT_SW_PAGE_FAULTS), plan.counter_count);
    add_plain_column(plan, "context-switches", Usage::switches);
}

uint32_t overflow_rate_for(uint32_t rate) noexcept {
    // The kernel stops a counter that overflows too often in a tick, as any does while it finds its period.
    constexpr long kLowestSafeLimit = 4000;
    const long limit = perf::read_number("/proc/sys/kernel/perf_event_max_sample_rate").value_or(100'000);
    if (limit < kLowestSafeLimit) return 0;
    // As many overflows as timer samples, and more at low rates, as far as a ring holds them between two samples.
    const uint32_t wanted = std::clamp<uint32_t>(rate, std::min<uint32_t>(20 * rate, 100), 2000);
    return static_cast<uint32_t>(std::min<long>(wanted, limit / 8));
}

void find_limits(ProcessPlan& process, uint32_t rate) noexcept {
    process.sampling_rate = rate;
    process.page_size = perf::page_size();
    // The kernel's allowance is for each CPU that is online, and for all of a user's processes together.
    const int64_t allowance =
        perf::read_number("/proc/sys/kernel/perf_event_mlock_kb").value_or(516) * 1024 * usable_cpus();
    process.locked_bytes_for_clocks = allowance / 4;
    process.locked_bytes_left = allowance - process.locked_bytes_for_clocks;
    const std::span all(process.plan.counters, process.plan.counter_count);
    process.has_hardware_events =
        std::ranges::any_of(all, [](const Plan::Counter& counter) { return counter.encoding.on_core; });
    if (!process.has_hardware_events) return;
    process.overflow_rate = overflow_rate_for(rate);
    process.user_reads = perf::user_reads_allowed();
}

}  // namespace

settings::Problem plan_events(char** environment, const settings::Settings& settings) noexcept {
    const int saved_errno = errno;
    note_counts_at_start();
    Plan& plan = process_plan.plan;
    settings::Problem problem;
    const int error = fallbacks.perf ? EPERM : perf::perf_event_error();
    process_plan.perf_event_allowed = error == 0;
    process_plan.defaults = settings.events.empty();
    if (process_plan.defaults) {
        plan_defaults(plan, error);
    } else if (!settings::is_word(settings.events, "none") &&
               !perf::read_plan(settings::variable(environment, perf::kPlanVariable), settings.events, plan)) {
        problem = run_resolver(environment, settings.events, plan);
    }
    if (!problem && !process_plan.defaults) std::snprintf(events_note, sizeof events_note, "%s", plan.note);
    if (problem) plan.column_count = plan.source_count = plan.counter_count = plan.term_count = 0;
    std::copy_n(plan.names, plan.column_count, column_names);
    if (process_plan.perf_event_allowed) find_limits(process_plan, settings.rate);
    errno = saved_errno;
    return problem;
}

std::span<const std::string_view> event_names() noexcept { return {column_names, process_plan.plan.column_count}; }

std::string_view missing_events_note() noexcept { return events_note; }

std::string_view refused_events_note() noexcept {
    if (!process_plan.open_failed) return {};
    return "some events are missing on some threads: the kernel refused them, or descriptors ran out ('ulimit -n')";
}

}  // namespace strobo::collector
