#pragma once
// What a report says before its table: what ran, how far to trust the figures, and who waited for whom.

#include <optional>
#include <string>
#include <vector>

#include "offline/analysis/selection.h"
#include "offline/analysis/spread.h"

namespace strobo::analysis {

struct ActivityTime {
    std::string name;
    double seconds = 0;  ///< On and off the CPU, without helper threads.
    /// False for unseen time and for strobo's own where they are negligible. Every run has a little of both.
    bool shown = true;
};

struct Imbalance {
    bool over_ranks = true;  ///< Or else over threads.
    /// Seconds not spent waiting; for a rank, those of its busiest thread. Its `max_owner` is the slowest.
    Spread work;
    double seconds_to_save = 0;
    /// Where they had too few CPUs to save that much: the most that those allow.
    std::optional<double> seconds_to_save_on_their_cpus;
    /// The function whose self time on the slowest is furthest above its mean.
    std::optional<profile::FunctionId> function;
    Spread function_seconds;
};

/// Time in one MPI call, made from one of the user's functions.
struct MpiCall {
    profile::FunctionId call = 0;
    std::optional<profile::FunctionId> caller;
    Tally seconds;              ///< On and off the CPU.
    std::vector<Tally> events;  ///< By metric, for the events that were recorded with their stacks.
    Spread ranks;
};

struct Summary {
    size_t processes = 0, threads = 0, ranks = 0, hosts = 0;
    size_t launchers_left_out = 0, unfinished_processes = 0;
    bool has_losses = false;  ///< Such as a program that was never seen.

    Tally cpu;   ///< The selected samples.
    Tally time;  ///< The same by the selection's clock.
    /// These describe the selected threads whole, whatever filters their costs.
    double kernel_cpu_seconds = 0, paused_seconds = 0, overhead_seconds = 0;
    double calibrated_overhead_seconds = 0;  ///< The part of `overhead_seconds` that was not measured in this run.
    std::optional<double> accounted_share;   ///< Of the kernel's CPU time, pauses aside, that is in the profile.
    std::optional<double> achieved_rate;
    std::optional<double> complete_stack_share;
    uint64_t lost_samples = 0;
    double lost_seconds = 0;

    std::vector<ActivityTime> activities;  ///< As the profile numbers them.
    double activity_seconds = 0;           ///< Their sum.
    bool several_activities = false;       ///< Whether any but compute and strobo's own is worth showing.
    double off_cpu_seconds = 0, helper_sleep_seconds = 0;
    std::vector<std::optional<double>> events;  ///< By metric. Missing for a clock.

    std::vector<MpiCall> mpi_calls;      ///< The longest first.
    std::optional<Imbalance> imbalance;  ///< By the selection's clock.
    /// With the time off the CPU, where the clock leaves that out and it changes the finding.
    std::optional<Imbalance> wall_imbalance;
    double maybe_suspended_seconds = 0;  ///< Of the ranks or the team that are compared.

    /// Goes before a sum. Of a process that was not seen to exit, nothing is known after its last sign of life.
    [[nodiscard]] std::string at_least() const { return unfinished_processes > 0 || has_losses ? "at least " : ""; }
};

/// The real ones.
int64_t count_threads(const profile::Profile& profile, std::span<const uint32_t> threads);

Summary summarise(const Selection& shown);
/// The kernel's figure in words.
std::string cpu_time_phrase(const Summary& summary);
std::vector<MpiCall> mpi_calls(const Selection& selection);
/// The node that is shown as having made the MPI call at `node`. Python's binding is passed over.
profile::NodeId caller_of_mpi_call(const Selection& selection, profile::NodeId node);
/// Adds none unless several ranks, or several threads of one process, work side by side.
void add_imbalances(const Selection& selection, Summary& summary);

}  // namespace strobo::analysis
