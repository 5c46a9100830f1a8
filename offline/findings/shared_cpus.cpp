// Ranks or threads that waited for a CPU.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "offline/analysis/allowed_cpus.h"
#include "offline/analysis/labels.h"
#include "offline/analysis/steps.h"
#include "offline/findings/rules.h"
#include "offline/findings/unevenness.h"

namespace strobo::findings {
namespace {

using Lanes = std::vector<const Lane*>;

Scope scope_of(const Lanes& lanes) {
    Scope scope{.whole_ranks = std::ranges::any_of(lanes, [](const Lane* lane) { return lane->rank.has_value(); })};
    for (const Lane* lane : lanes)
        scope.threads.insert(scope.threads.end(), lane->threads.begin(), lane->threads.end());
    return scope;
}

/// Lanes of one host that competed for the same CPUs.
struct Sharers {
    std::string_view host;
    std::set<uint32_t> cpus;
    Lanes lanes;

    [[nodiscard]] double most_queued() const { return std::ranges::max(lanes, {}, &Lane::queued)->queued; }
};

/// The CPU time that the others used in the life of `lane`, if each one's is spread evenly over its own.
double cpu_seconds_beside(const Job& job, const Lane& lane, const Lanes& lanes) {
    double seconds = 0;
    for (const Lane* other : lanes) {
        const double together = other != &lane ? seconds_together(job.profile, lane, *other) : 0;
        if (together > 0) seconds += other->on_cpu.value * together / seconds_together(job.profile, *other, *other);
    }
    return seconds;
}

/// Leaves out the lanes that can't be why the others queued.
void keep_competitors(const Job& job, Sharers& group) {
    constexpr double kQueuedAlike = 0.2, kMostOfItsLife = 0.5, kRealDemand = 0.25;
    // One that had its CPU at once ran at another time than those that queued, unless it ran throughout.
    const double most = group.most_queued();
    std::erase_if(group.lanes, [&](const Lane* lane) {
        return lane->queued < kQueuedAlike * most && lane->on_cpu.value < kMostOfItsLife * lane->all;
    });
    const size_t cpus = group.cpus.size();
    if (group.lanes.size() <= cpus) return;
    // Threads that only feed the workers queue as those do, but take next to nothing from them.
    std::ranges::stable_sort(group.lanes, std::greater{}, [](const Lane* lane) { return lane->on_cpu.value; });
    double extra_demand = 0;
    for (const Lane* lane : std::span(group.lanes).subspan(cpus)) extra_demand += lane->on_cpu.value;
    const Lane& last_worker = *group.lanes[cpus - 1];
    const bool only_feed = extra_demand < kRealDemand * std::min(last_worker.on_cpu.value, last_worker.queued);
    // While one queues for the others, they keep all the CPUs busy.
    const double beside = cpu_seconds_beside(job, *std::ranges::max(group.lanes, {}, &Lane::queued), group.lanes);
    if (only_feed || beside < kRealDemand * most * static_cast<double>(cpus)) group.lanes.resize(cpus);
}

std::vector<Sharers> sharers_in(const Job& job, const Crew& crew) {
    constexpr double kBusyShare = 0.1;
    std::map<std::pair<std::string_view, std::string_view>, Lanes> groups;
    for (const Lane& lane : crew.lanes) {
        if (lane.on_cpu.value + lane.queued < kBusyShare * lane.all || lane.all == 0) continue;
        groups[{job.profile.processes[lane.process].host, job.profile.threads[lane.threads.front()].allowed_cpus}]
            .push_back(&lane);
    }
    std::vector<Sharers> all;
    for (auto& [key, lanes] : groups) {
        Sharers group{key.first, profile::cpus_in(key.second), std::move(lanes)};
        if (!group.cpus.empty()) keep_competitors(job, all.emplace_back(std::move(group)));
    }
    return all;
}

/// "Ranks 0 and 1", "Rank 3's thread" or "64 threads".
std::string who_shares(const Lanes& lanes) {
    std::set<uint32_t> ranks;
    for (const Lane* lane : lanes) {
        if (lane->rank) ranks.insert(*lane->rank);
    }
    if (ranks.size() == 1 && lanes.size() > 1)
        return fmt::format("{} threads of rank {}", lanes.size(), *ranks.begin());
    if (ranks.size() != lanes.size()) return analysis::counted(lanes.size(), "thread");
    if (ranks.size() == 2) return fmt::format("Ranks {} and {}", *ranks.begin(), *ranks.rbegin());
    return (ranks.size() == 1 ? "Rank " : "Ranks ") + analysis::number_list({ranks.begin(), ranks.end()});
}

const profile::Host* host_named(const profile::Run& run, std::string_view name) {
    const auto host = std::ranges::lower_bound(run.hosts, name, {}, &profile::Host::name);
    return host != run.hosts.end() && host->name == name ? &*host : nullptr;
}

std::string of_host(const Job& job, const Sharers& group) {
    return job.profile.run.hosts.size() > 1 ? " of " + std::string(group.host) : "";
}

bool is_throttled(const Sharers& group, const profile::Host& host) {
    return host.cpu_quota && *host.cpu_quota < static_cast<double>(std::min(group.lanes.size(), group.cpus.size()));
}

/// A pool whose tasks also sleep needs more threads than CPUs to keep those busy.
bool fills_gaps_of_sleep(const Sharers& group) {
    constexpr double kMostlyAwake = 0.75, kCrowded = 2;
    double awake = 0;
    double all = 0;
    for (const Lane* lane : group.lanes) {
        if (lane->rank || lane->openmp_number) return false;
        awake += lane->on_cpu.value + lane->queued;
        all += lane->all;
    }
    const double threads_per_cpu = static_cast<double>(group.lanes.size()) / static_cast<double>(group.cpus.size());
    return awake < kMostlyAwake * all && threads_per_cpu * awake < kCrowded * all;
}

/// Nothing unless the job itself wants more CPUs than it has.
std::optional<Finding> too_few_cpus(const Job& job, const Crew& crew, const Sharers& group, const profile::Host& host) {
    const size_t cpus = group.cpus.size();
    const bool needs_step = crew.step && analysis::has_several_steps(job.profile);
    const std::string who = who_shares(group.lanes) + (needs_step ? fmt::format(" of step {}", *crew.step) : "");
    const std::string queued = analysis::seconds_label(group.most_queued());
    Finding finding{.cause = "shared-cpus", .scope = scope_of(group.lanes)};
    if (is_throttled(group, host)) {
        finding.text = fmt::format("{} queued for {}: the cgroup's quota is {:g} CPUs.", who, queued, *host.cpu_quota);
        finding.advice = "Start no more ranks or threads than the quota has CPUs, or raise the quota.";
        return finding;
    }
    if (group.lanes.size() <= cpus) return std::nullopt;
    const size_t on_offer = analysis::cpus_on_offer(host);
    const std::string where =
        cpus == 1 ? fmt::format("share CPU {}", *group.cpus.begin()) : fmt::format("on {} CPUs", cpus);
    finding.text = fmt::format("{} {}{}{} queued for {}.", who, where, of_host(job, group), cpus == 1 ? ", and" : "",
                               (cpus == 1 ? "" : "up to ") + queued);
    const auto on_this_host = std::ranges::count_if(crew.lanes, [&](const Lane& lane) {
        return job.profile.processes[lane.process].host == group.host && lane.on_cpu.value > kLeastSeconds;
    });
    // Where every CPU is in use, fewer threads would do the same work, and what that saves can't be told.
    const bool has_spare_cpus = on_offer > cpus && static_cast<size_t>(on_this_host) <= on_offer;
    if (has_spare_cpus) finding.seconds = group.most_queued() * crew.weight();
    const bool has_team =
        std::ranges::any_of(crew.lanes, [](const Lane& lane) { return lane.openmp_number.has_value(); });
    finding.advice = has_spare_cpus ? "Give each its own CPU: check the launcher's binding, taskset and OMP_PLACES."
                     : has_team ? "Start no more busy ranks and threads than there are CPUs, as with OMP_NUM_THREADS."
                                : "Start no more busy ranks and threads than there are CPUs.";
    return finding;
}

/// A thread that loses its CPU while it waits for a busier one loses nothing. Beyond that lead, queuing in a wait
/// counts too: the thread sees late that the wait is over, and the others then wait for it.
/// The lead can also be serial code, and the busiest one's `held_up` seconds at barriers then tell more.
double seconds_lost_by(const Lane& lane, const Lane& busiest, double held_up) {
    return std::max({lane.queued_outside_waits, lane.queued - (busiest.work.value - lane.work.value),
                     std::min(lane.queued, held_up)});
}

/// Threads that take their work from one queue do that of a slow one too, so less is lost than that one has queued.
double most_saving_by_work(const Job& job, const Crew& crew) {
    Lanes lanes;
    double work = 0;
    for (const Lane& lane : crew.lanes) lanes.push_back(&lane), work += std::min(lane.work.value, lane.on_cpu.value);
    return crew.end - crew.start - work / job.cpus_for(lanes);
}

/// `groups` each have enough CPUs.
std::optional<Finding> busy_neighbours(const Job& job, const Crew& crew, const std::vector<Sharers>& groups) {
    // A script's own processes may be the neighbours, and running more of them than CPUs costs it little.
    if (groups.empty() || !crew.runs_alone() || job.has_unseen_work()) return std::nullopt;
    const Lane& busiest = *std::ranges::max_element(crew.lanes, {}, [](auto& lane) { return lane.work.value; });
    // Of two threads, the faster one waits for twice as long as balancing could save.
    const double at_barriers = busiest.at_barriers - 2 * job.unevenness()[&crew - job.crews().data()].imbalance.seconds;
    const auto lost_in = [&](const Sharers& group) {
        double lost = 0;
        for (const Lane* lane : group.lanes) lost = std::max(lost, seconds_lost_by(*lane, busiest, at_barriers));
        return lost;
    };
    const Sharers& worst = *std::ranges::max_element(groups, {}, lost_in);
    const double lost = lost_in(worst);
    const double saving = std::min(lost, most_saving_by_work(job, crew));
    if (lost < kLeastNeighbourShare * (crew.end - crew.start) || !job.is_worth(saving)) return std::nullopt;

    Sharers held_up{worst.host};
    for (const Sharers& group : groups) {
        if (group.host != worst.host || group.most_queued() < lost / 2) continue;
        held_up.cpus.insert(group.cpus.begin(), group.cpus.end());
        std::ranges::copy_if(group.lanes, std::back_inserter(held_up.lanes),
                             [&](const Lane* lane) { return lane->queued >= lost / 2; });
    }
    return Finding{
        "shared-cpus",
        saving,
        std::nullopt,
        fmt::format("{} queued for {}{}, while something else used CPU{} {}{}.", who_shares(held_up.lanes),
                    held_up.lanes.size() > 1 ? "up to " : "", analysis::seconds_label(held_up.most_queued()),
                    held_up.cpus.size() == 1 ? "" : "s", profile::list_of_cpus(held_up.cpus), of_host(job, held_up)),
        "Run where no other program uses these CPUs, or bind each rank or thread to a free one.",
        false,
        scope_of(held_up.lanes)};
}

}  // namespace

std::optional<Finding> shared_cpus(const Job& job) {
    std::optional<Finding> worst;
    double most = 0;
    for (const Crew& crew : job.crews()) {
        std::vector<Sharers> with_enough_cpus;
        for (Sharers& group : sharers_in(job, crew)) {
            const profile::Host* host = host_named(job.profile.run, group.host);
            const double lost = group.most_queued() * crew.weight();
            if (host == nullptr || !job.is_worth(lost)) continue;
            if (auto finding = too_few_cpus(job, crew, group, *host); !finding) {
                with_enough_cpus.push_back(std::move(group));
            } else if (lost > most && (finding->seconds || is_throttled(group, *host) || !fills_gaps_of_sleep(group))) {
                worst = std::move(finding), most = lost;
            }
        }
        auto finding = busy_neighbours(job, crew, with_enough_cpus);
        if (const double lost = finding ? finding->seconds.value_or(0) : 0; lost > most)
            worst = std::move(finding), most = lost;
    }
    auto of_processes = queuing_processes(job);
    return of_processes && of_processes->seconds > most ? of_processes : worst;
}

}  // namespace strobo::findings
