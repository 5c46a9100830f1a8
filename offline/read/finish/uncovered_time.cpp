#include "offline/read/finish/uncovered_time.h"

#include <cmath>
#include <map>

#include "offline/profile/builder.h"
#include "offline/read/reduce/sums.h"

namespace strobo::read {
namespace {

using profile::Cost;
using profile::Thread;

/// By process: whether it only accompanies its rank's MPI program, as a wrapper's shell and `tee` do.
std::vector<bool> find_companions(const profile::Profile& profile) {
    using Rank = std::pair<std::string_view, std::optional<uint32_t>>;
    std::vector<bool> uses_mpi(profile.processes.size());
    for (const Thread& thread : profile.threads) {
        if (std::ranges::count(thread.costs, profile::kMpi, &Cost::activity) > 0) uses_mpi[thread.process] = true;
    }
    std::multimap<Rank, const profile::Process*> programs;
    for (size_t id = 0; id < uses_mpi.size(); ++id) {
        const profile::Process& process = profile.processes[id];
        if (uses_mpi[id] && process.rank) programs.emplace(Rank{process.host, process.rank}, &process);
    }
    std::vector<bool> companions(uses_mpi.size());
    for (size_t id = 0; id < uses_mpi.size(); ++id) {
        const profile::Process& process = profile.processes[id];
        double together = 0;
        bool outlasts_one = false;
        for (auto [entry, end] = programs.equal_range({process.host, process.rank}); entry != end; ++entry) {
            const profile::Process& program = *entry->second;
            together += std::max(std::min(process.end, program.end) - std::max(process.start, program.start), 0.0);
            outlasts_one |= process.start <= program.start && process.end >= program.end;
        }
        companions[id] = !uses_mpi[id] && (outlasts_one || together > (process.end - process.start) / 2);
    }
    return companions;
}

/// Someone who asks for the wall clock wants to see where their own threads sleep.
bool is_helper(const Thread& thread, double most_cpu_in_process, bool is_companion, bool wall_clock,
               const StackTraits& traits) {
    if (thread.is_remainder()) return !thread.is_unseen();
    constexpr double kBusyShare = 0.02;
    if ((thread.main && !is_companion) || thread.openmp_number ||
        thread.cpu_seconds >= kBusyShare * (thread.end - thread.start))
        return false;
    // Among far more threads than CPUs, each worker gets little time, and queues for long.
    constexpr double kRealShare = 0.1;
    if (thread.queued_seconds >= kRealShare * (thread.end - thread.start) &&
        thread.cpu_seconds > kRealShare * most_cpu_in_process)
        return false;
    // MPI's own threads were started by the library, so a call from the user's code tells a rank's worker from them.
    const auto waits_for_mpi = [&](const Cost& cost) {
        return cost.activity == profile::kMpi && traits.has_own_code(cost.node);
    };
    if (std::ranges::any_of(thread.costs, waits_for_mpi)) return false;
    return !wall_clock ||
           std::ranges::none_of(thread.costs, [&](const Cost& cost) { return traits.has_own_code(cost.node); });
}

/// Splits what no wait or sample covers into queuing and sleep, as far as the kernel's figure for the former is known.
void divide_time_off_cpu(const profile::Profile& profile, const Thread& thread, Completion& completion) {
    const auto sleep = activity_named(profile.activities, profile::kSleepName);
    const auto queue = activity_named(profile.activities, profile::kCpuQueueName);
    if (!sleep || !queue) return;
    // The collector doesn't ask about a thread that has hardly run, or hardly waited.
    constexpr double kHardlyRun = 0.002, kHardlyWaited = 0.01;
    const bool is_known =
        thread.unplaced_queue_seconds || thread.cpu_seconds < kHardlyRun || completion.asleep < kHardlyWaited;
    completion.sleep_activity =
        is_known && (thread.helper || !thread.has_untimed_io) ? *sleep : profile::kUnknownActivity;
    completion.queue_activity = *queue;
    if (thread.helper) return;
    completion.queued = std::min(thread.unplaced_queue_seconds.value_or(0), std::max(completion.asleep, 0.0));
    completion.asleep -= completion.queued;
}

}  // namespace

void find_uncovered_time(profile::Profile& profile, std::span<Completion> completions) {
    profile::Builder builder(profile);
    const profile::NodeId unattributed =
        builder.marker_node(profile::Node::kStacklessRoot, profile::Marker::unattributed);

    // A short thread's only sample stands for a whole period, and so also for other short threads that got none. Only
    // what is still uncovered when such excesses are set against the shortfalls is added.
    double shortfall = 0;
    double excess = 0;
    std::vector<double> most_cpu(profile.processes.size());
    for (size_t id = 0; id < profile.threads.size(); ++id) {
        const Thread& thread = profile.threads[id];
        most_cpu[thread.process] = std::max(most_cpu[thread.process], thread.cpu_seconds);
        const double sampled = sum_on_clock(thread.costs, profile::kCpuTime).seconds * completions[id].cpu_scale;
        const double unsampled = completions[id].unsampled = thread.cpu_seconds - thread.paused_seconds - sampled;
        (unsampled > 0 ? shortfall : excess) += std::abs(unsampled);
    }
    const double share = shortfall > excess ? 1 - excess / shortfall : 0;

    const StackTraits traits(profile);
    const std::vector<bool> companions = find_companions(profile);
    for (size_t id = 0; id < profile.threads.size(); ++id) {
        Thread& thread = profile.threads[id];
        Completion& completion = completions[id];
        completion.helper = thread.helper =
            is_helper(thread, most_cpu[thread.process], companions[thread.process], profile.run.wall_clock, traits);
        completion.unattributed = unattributed;
        completion.unsampled *= share;
        completion.asleep =
            thread.end - thread.start - thread.cpu_seconds - sum_on_clock(thread.costs, profile::kOffCpuTime).seconds;
        if (thread.is_remainder()) completion.asleep = 0;
        divide_time_off_cpu(profile, thread, completion);
    }
}

}  // namespace strobo::read
