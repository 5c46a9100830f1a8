#pragma once
// The resident memory of the selected processes, over their whole lives whatever filters their costs.

#include <optional>
#include <string>
#include <vector>

#include "offline/analysis/spread.h"

namespace strobo::analysis {

/// In bytes. The three high-water marks can be from different moments.
struct ProcessMemory {
    uint32_t process = 0;
    uint32_t thread = 0;  ///< The one that has the process's levels.
    double peak = 0;
    double shared = 0;  ///< Mapped files and shared memory. 0 where that was little.
    double swapped = 0;
    double swap_faults = 0;  ///< Major faults while it had pages in swap.
};

/// Those that have a figure, in the order of the selection's threads.
std::vector<ProcessMemory> memory_of_processes(const Selection& selection);
/// That of the largest of these threads' processes.
std::optional<double> peak_memory_of(const profile::Profile& profile, std::span<const uint32_t> threads);

/// The high-water mark had come to `bytes` between `from` and `to`, which are seconds since the run's start.
struct Rise {
    double from, to, bytes;
};
/// In steps of a sixteenth of the peak or more. The last is the peak.
std::vector<Rise> course_of(const profile::Profile& profile, const ProcessMemory& memory);

struct MemoryLimit {
    double bytes = 0;
    bool is_cgroups = false;  ///< Or else it is all that the host has.
    bool is_shared = true;    ///< By the host's ranks.

    /// "the cgroup's limit of 4.00 GiB"
    [[nodiscard]] std::string label() const;
};
std::optional<MemoryLimit> memory_limit_of(const profile::Profile& profile, uint32_t process);

struct MemorySummary {
    ProcessMemory largest;
    size_t processes = 0;
    std::optional<Spread> ranks;  ///< Of the step that the largest is in, if it has several.
    double swapped = 0;           ///< The most of any process.
};
std::optional<MemorySummary> summarise_memory(const Selection& selection);

/// "1.50 MiB"
std::string bytes_label(double bytes);
/// "rank 2", "solver (pid 4711)", or "the process" if the run has no other.
std::string process_label(const profile::Profile& profile, uint32_t process);
/// For a report's header. Empty if no process has a figure.
std::string memory_sentence(const Selection& selection);

/// A high-water mark stays where it is between its rises. This gives the slices in between their costs too, for a
/// report that shows it over time. Of a large job, only the slice that holds the second `from` gets one.
void fill_in_resident_memory(profile::Profile& profile, profile::MetricId resident, double from);

}  // namespace strobo::analysis
