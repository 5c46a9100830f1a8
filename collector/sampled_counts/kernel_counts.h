#pragma once
// What the kernel counts for a thread from its birth and across an exec, so that it is known for the time before the
// collector starts. All of it is signal-safe.

#include <sys/resource.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace strobo::collector {

struct KernelCounts {
    long minor_faults, major_faults, switches;

    static KernelCounts of(const rusage& usage) noexcept {
        return {usage.ru_minflt, usage.ru_majflt, usage.ru_nvcsw + usage.ru_nivcsw};
    }
    /// The calling thread's.
    static KernelCounts now() noexcept;
    [[nodiscard]] rusage as_usage() const noexcept;
    /// Missing for an event that only perf_event counts.
    [[nodiscard]] std::optional<int64_t> of_event(size_t column) const noexcept;
};

/// The main thread's counts when the collector started, and the part of them that strobo caused before the exec.
inline constinit KernelCounts counts_at_start{}, counts_at_launch{};
void note_counts_at_start() noexcept;

/// Set if a library's constructor started the collector: the counts from which other constructors have run since.
inline constinit std::optional<KernelCounts> counts_after_early_start;

}  // namespace strobo::collector
