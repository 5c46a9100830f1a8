// The processes of a script, a build or a pool, which together waited for CPUs. No one of them need have lost much.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "offline/analysis/allowed_cpus.h"
#include "offline/analysis/labels.h"
#include "offline/findings/rules.h"

namespace strobo::findings {
namespace {

/// In CPUs, with each lane's time spread evenly over its life.
struct Load {
    double used = 0, wanted = 0;
    double busy_lanes = 0;
    double wanted_by_the_rest = 0;

    void add(const Load& other, double times) {
        used += times * other.used, wanted += times * other.wanted, busy_lanes += times * other.busy_lanes,
            wanted_by_the_rest += times * other.wanted_by_the_rest;
    }
    /// The most that its lanes can have queued for each other, which they do only while they have all of the CPUs.
    [[nodiscard]] double own_queuing(double cpus) const {
        return std::max(busy_lanes - cpus, 0.0) * used / cpus + wanted_by_the_rest;
    }
    /// The share of the elapsed time that the same work would not need, if it had so many CPUs to itself.
    [[nodiscard]] double saving_with(double cpus) const {
        return std::min(wanted, 1.0) * std::max(1 - used / std::min(wanted, cpus), 0.0);
    }
};

struct HostLoad {
    std::map<double, Load> changes;  ///< By time.
    std::set<uint32_t> cpus, processes;
    Scope scope;
    double queued = 0;
};

HostLoad load_of(const Job& job) {
    constexpr double kSeldom = 0.1, kBusy = 0.5;
    HostLoad load;
    for (const Crew& crew : job.crews()) {
        for (const Lane& lane : crew.lanes) {
            const profile::Thread& first = job.profile.threads[lane.threads.front()];
            const double life = seconds_together(job.profile, lane, lane);
            if (life <= 0) continue;
            const double wanted = std::min((lane.on_cpu.value + lane.queued) / life, 1.0);
            const Load own{std::min(lane.on_cpu.value / life, wanted), wanted, wanted > kBusy ? 1.0 : 0.0,
                           wanted > kBusy ? 0 : wanted};
            load.changes[first.start].add(own, 1);
            load.changes[first.start + life].add(own, -1);
            if (lane.queued < kSeldom * life) continue;
            load.cpus.merge(profile::cpus_in(first.allowed_cpus));
            load.processes.insert(lane.process);
            load.scope.threads.insert(load.scope.threads.end(), lane.threads.begin(), lane.threads.end());
            load.queued += lane.queued;
        }
    }
    return load;
}

std::optional<Finding> queuing_on(const Job& job, const profile::Host& host) {
    const HostLoad load = load_of(job);
    const auto cpus = static_cast<double>(load.cpus.size());
    const auto on_offer = static_cast<double>(analysis::cpus_on_offer(host));
    if (load.processes.size() < 2 || cpus == 0 || host.cpu_quota.value_or(INFINITY) < on_offer) return std::nullopt;

    double to_neighbours = 0;
    double to_binding = 0;
    Load now;
    double since = 0;
    for (const auto& [time, change] : load.changes) {
        constexpr double kIdle = 1e-6;
        const double for_others = now.wanted - now.used - now.own_queuing(cpus);
        if (now.wanted > kIdle && for_others > kLeastNeighbourShare * std::min(now.wanted, cpus))
            to_neighbours += (time - since) * now.saving_with(cpus);
        else if (now.wanted > cpus && on_offer > cpus)
            to_binding += (time - since) * now.saving_with(on_offer);
        now.add(change, 1);
        since = time;
    }
    const double saving = std::max(to_neighbours, to_binding);
    if (saving < kLeastNeighbourShare * job.selection.elapsed_seconds() || !job.is_worth(saving)) return std::nullopt;
    const bool is_bound = to_binding > to_neighbours;
    return Finding{.cause = "shared-cpus",
                   .seconds = saving,
                   .text = fmt::format("{} processes queued for {} in all, {} CPU{} {}.", load.processes.size(),
                                       analysis::seconds_label(load.queued),
                                       is_bound ? "since they share" : "while something else used",
                                       cpus == 1 ? "" : "s", profile::list_of_cpus(load.cpus)),
                   .advice = is_bound ? "Let them use the host's other CPUs: check taskset and the launcher's binding."
                                      : "Run where no other program uses these CPUs.",
                   .scope = load.scope};
}

}  // namespace

std::optional<Finding> queuing_processes(const Job& job) {
    if (job.profile.run.hosts.size() != 1 || !job.is_whole() || !job.selection.filters().time_range.empty() ||
        job.has_unseen_work() || std::ranges::any_of(job.crews(), &Crew::ranks))
        return std::nullopt;
    return queuing_on(job, job.profile.run.hosts.front());
}

}  // namespace strobo::findings
