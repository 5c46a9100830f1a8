#include "collector/sampled_counts/kernel_counts.h"

#include <sys/auxv.h>

#include <algorithm>
#include <span>

#include "collector/sampled_counts/process_plan.h"
#include "runtime/safe/kernel/raw_call.h"
#include "runtime/safe/perf/usage.h"

namespace strobo::collector {

KernelCounts KernelCounts::now() noexcept {
    rusage usage{};
    raw_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    return of(usage);
}

rusage KernelCounts::as_usage() const noexcept {
    rusage usage{};
    usage.ru_minflt = minor_faults;
    usage.ru_majflt = major_faults;
    usage.ru_nvcsw = switches;
    return usage;
}

std::optional<int64_t> KernelCounts::of_event(size_t column) const noexcept {
    const perf::Plan& plan = process_plan.plan;
    std::optional<int64_t> count;
    for (const perf::Plan::Term& term : std::span(plan.terms, plan.term_count)) {
        if (term.column != column) continue;
        const perf::Usage kind = plan.sources[term.source].usage;
        if (kind == perf::Usage::none || term.weight < 0) return std::nullopt;
        count = count.value_or(0) + term.weight * count_in(as_usage(), kind);
    }
    return count;
}

void note_counts_at_start() noexcept {
    // What loading the collector adds to a program's faults, measured from outside with pages of 4 KiB.
    const long loading_faults = getauxval(AT_PAGESZ) == 4096 ? 20 : 0;
    counts_at_start = KernelCounts::now();
    counts_at_start.minor_faults = std::max(counts_at_start.minor_faults - loading_faults, 0L);
}

}  // namespace strobo::collector
