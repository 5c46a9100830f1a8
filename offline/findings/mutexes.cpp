// Threads that run one at a time, since they do most of their work under one mutex.

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "offline/analysis/labels.h"
#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"
#include "offline/findings/unevenness.h"

namespace strobo::findings {
namespace {

/// Rust's mutex sleeps in a call of `syscall`, a few inlined functions below its own.
bool takes_lock(const profile::Profile& profile, profile::NodeId node) {
    for (; node >= profile::Node::kFirst && profile.function_at(node).kind != profile::CodeKind::own;
         node = profile.nodes[node].parent) {
        const std::string& name = profile.function_at(node).name;
        if (name.ends_with("pthread_mutex_lock") || name.ends_with("rwlock_wrlock") ||
            name.ends_with("::lock_contended"))
            return true;
    }
    return false;
}

Delay delay_in(const Job& job, const Crew& crew) {
    constexpr double kTakesTurns = 0.2;
    std::vector<const Lane*> waiters;
    CostlyCode waits;
    double work = 0;
    double longest_life = 0;
    double own_queuing = 0;
    for (const Lane& lane : crew.lanes) {
        std::map<profile::NodeId, double> by_node;
        double seconds = 0;
        for (const uint32_t thread : lane.threads) {
            for (const analysis::Charge& charge : job.selection.charges(thread, profile::kOffCpuTime)) {
                const Stack& stack = job.stacks[charge.node];
                if (!takes_lock(job.profile, charge.node) || stack.own == 0 || stack.entry != 0) continue;
                by_node[charge.node] += charge.tally.value;
                seconds += charge.tally.value;
            }
        }
        if (seconds <= kTakesTurns * lane.all) continue;
        waiters.push_back(&lane);
        for (const auto& [node, part] : by_node) waits.by_node[node] += part;
        waits.seconds += seconds;
        work += lane.work.value - lane.blocked_in_io + lane.queued_outside_waits;
        own_queuing += lane.queued;
        longest_life = std::max(longest_life, lane.all);
    }
    // Idle workers also wait for a mutex, where the one that has it waits for the next task.
    constexpr double kAlwaysAtWork = 0.75;
    if (waiters.size() < 2 || work < kAlwaysAtWork * longest_life) return {};
    const double mean_wait = waits.seconds / static_cast<double>(waiters.size());
    // Other threads may need the CPUs, and a thread that loses its CPU keeps its lock.
    double on_cpu = 0;
    double queued = 0;
    for (const Lane& lane : crew.lanes) on_cpu += lane.on_cpu.value, queued += lane.queued;
    const double for_queuers = queued - own_queuing / static_cast<double>(waiters.size());
    const double saving = std::min(mean_wait - for_queuers, longest_life - on_cpu / job.cpus_for(waiters));
    const std::vector<Place> callers = waits.callers(job);
    return {saving, first_of(callers),
            fmt::format("{} threads run one at a time, and each waits for {} at a mutex{}.", waiters.size(),
                        analysis::seconds_label(mean_wait), from_callers(callers)),
            "Move work out from under that lock, or give each thread a copy of the data."};
}

}  // namespace

std::optional<Finding> mutexes(const Job& job) {
    if (!job.is_whole()) return std::nullopt;
    std::vector<Delay> by_crew;
    for (const Crew& crew : job.crews())
        by_crew.push_back(crew.ranks <= 1 && crew.lanes.size() > 1 && crew.runs_alone() ? delay_in(job, crew)
                                                                                        : Delay{});
    return worst_delay(job, by_crew, "serial", kLeastSerialShare);
}

}  // namespace strobo::findings
