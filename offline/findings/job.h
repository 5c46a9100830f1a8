#pragma once
// A selection, arranged by what ran side by side. That is what turns the seconds of threads into elapsed seconds.

#include <set>
#include <span>

#include "offline/analysis/extremes.h"
#include "offline/analysis/selection.h"
#include "offline/findings/stacks.h"
#include "offline/findings/thresholds.h"

namespace strobo::findings {

/// Threads of one process that ran one after another, usually just one. All figures are in seconds.
struct Lane {
    std::vector<uint32_t> threads;
    uint32_t process = 0;
    std::optional<uint32_t> rank, openmp_number;

    double all = 0;
    analysis::Tally on_cpu;
    double period = 0;  ///< Between its samples.
    /// Computing and I/O. Waiting for others, for a CPU or for want of work is no part of it.
    analysis::Tally work;
    analysis::Tally mpi;  ///< In any call but those of MpiCallKind::own_io.
    double mpi_start = 0, mpi_start_and_end = 0, mpi_transfers = 0, mpi_shared_io = 0;
    double at_barriers = 0, at_locks = 0;  ///< OpenMP's.
    double blocked_in_io = 0;
    double blocked_on_pipes = 0;  ///< A part of that. It is how a pool's workers wait for a task.
    double in_pauses = 0;         ///< Sleep for a set time, which the user's code asked for.
    double queued = 0;            ///< For a CPU, whatever the activity.
    double queued_outside_waits = 0;
    /// The most that it can have held others up for without working: by queuing, or by sleep that nothing explains.
    double stalled = 0;
    double unexplained_sleep = 0;  ///< The part of that which is in no known call.
    double idle = 0;               ///< The part in which it waits for other threads, or polls for work.
    /// What a suspension may have added to its time in known calls outside MPI.
    double maybe_suspended_in_calls = 0;
    bool is_staging = false;  ///< Its process ran before or after its rank's MPI program.

    /// A part of its time, with the noise of sampling.
    [[nodiscard]] analysis::Measurement measured(const analysis::Tally& part) const;
};

/// The ranks of one step, or else one process.
struct Crew {
    std::vector<Lane> lanes;  ///< By rank, and then by process.
    std::optional<uint32_t> step;
    double start = 0, end = 0;
    size_t ranks = 0;
    bool has_all_ranks = true;
    double maybe_suspended = 0;  ///< Seconds.
    double others_busy = 0;      ///< The seconds for which other crews worked during its life, summed over those.

    /// The part of its time that counts as the job's elapsed time. Crews that run together share that.
    [[nodiscard]] double weight() const { return end > start ? (end - start) / (end - start + others_busy) : 1; }
    /// Whether the job's other processes did next to nothing meanwhile, as its wrappers do.
    [[nodiscard]] bool runs_alone() const { return weight() >= 0.9; }
    /// The lanes of each rank, or of each process.
    [[nodiscard]] std::vector<std::span<const Lane>> by_rank() const;
    [[nodiscard]] std::vector<std::span<const Lane>> by_process() const;
};

struct Unevenness;

/// False if a filter leaves out ranks, threads or code.
bool selects_whole_job(const analysis::Selection& selection);

class Job {
public:
    explicit Job(const analysis::Selection& selection);
    ~Job();

    const analysis::Selection& selection;
    const profile::Profile& profile;
    const Stacks stacks;

    [[nodiscard]] const std::vector<Crew>& crews() const { return crews_; }
    [[nodiscard]] bool is_whole() const { return selects_whole_job(selection); }
    /// Whether a part of the job used CPUs without strobo seeing it. It may be what the rest waited for.
    [[nodiscard]] bool has_unseen_work() const { return has_unseen_work_; }
    /// Whether every reading of this run tells when its costs arose.
    [[nodiscard]] bool knows_times() const;
    /// Whether saving this much elapsed time is worth a finding.
    [[nodiscard]] bool is_worth(double seconds, double least_share = kLeastShare) const;
    /// Whether a wait that began at this time of the run, and has not ended, is long enough to be a hang.
    [[nodiscard]] bool has_lasted_since(double since) const;
    /// Whether the thread is still in a read or a write, after longer than any such call should take.
    [[nodiscard]] bool hangs_in_io(uint32_t thread) const;
    [[nodiscard]] bool waits_on_pipe(const analysis::Charge& charge) const { return waits_on(charge, "[pipes]"); }
    /// How many of these lanes can run at once, on the CPUs that they are allowed.
    [[nodiscard]] double cpus_for(std::span<const Lane* const> lanes) const;
    /// By crew. Several rules ask, and it is worked out once.
    [[nodiscard]] const std::vector<Unevenness>& unevenness() const;

    /// Visits the charges that add up to `lane.work`.
    template <class Visit>
    void visit_work(const Lane& lane, const Visit& visit) const {
        for (const uint32_t thread : lane.threads) {
            for (const profile::MetricId clock : {profile::kCpuTime, profile::kOffCpuTime}) {
                for (const analysis::Charge& charge : selection.charges(thread, clock)) {
                    if (is_work(thread, charge, clock)) visit(charge);
                }
            }
        }
    }

private:
    [[nodiscard]] bool waits_on(const analysis::Charge& charge, std::string_view file) const {
        return charge.label != 0 && charge.tally.samples == 0 && profile.labels[charge.label].name == file;
    }
    [[nodiscard]] bool is_work(uint32_t thread, const analysis::Charge& charge, profile::MetricId clock) const;
    void add_charge(Lane& lane, uint32_t thread, const analysis::Charge& charge, profile::MetricId clock) const;
    void measure(Lane& lane) const;
    void find_ranks_that_poll(Crew& crew);
    void find_elapsed_time();

    std::optional<profile::ActivityId> gpu_wait_, cpu_queue_;
    std::vector<Crew> crews_;
    std::set<uint32_t> sharing_a_rank_;   ///< Processes. Their waits on pipes are waits for each other.
    std::set<uint32_t> polling_threads_;  ///< Their pauses are waits for another rank.
    bool has_unseen_work_;
    double elapsed_ = 0;  ///< Less pauses, and the time lost to shared CPUs or to suspension.
    mutable std::vector<Unevenness> unevenness_;
};

/// The seconds for which both were alive.
double seconds_together(const profile::Profile& profile, const Lane& one, const Lane& other);

/// The most that the lanes' stalls can have cost those who wait for them.
double seconds_stalled(std::span<const Lane* const> lanes);

}  // namespace strobo::findings
