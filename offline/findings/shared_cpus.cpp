// Ranks or threads that waited for a CPU.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "offline/analysis/labels.h"
#include "offline/findings/rules.h"

namespace strobo::findings {
namespace {

using Lanes = std::vector<const Lane*>;

/// Busy lanes of one host that may use the same CPUs.
struct Sharers {
    std::string_view host, cpus;
    Lanes lanes;
    double most_queued = 0, most_queued_at_work = 0;
};

std::vector<Sharers> sharers_in(const Job& job, const Crew& crew) {
    constexpr double kBusyShare = 0.1;
    std::map<std::pair<std::string_view, std::string_view>, Sharers> groups;
    for (const Lane& lane : crew.lanes) {
        if (lane.on_cpu.value + lane.queued < kBusyShare * lane.all || lane.all == 0) continue;
        const std::string_view host = job.profile.processes[lane.process].host;
        const std::string_view cpus = job.profile.threads[lane.threads.front()].allowed_cpus;
        Sharers& group = groups.try_emplace({host, cpus}, Sharers{host, cpus}).first->second;
        group.lanes.push_back(&lane);
        group.most_queued = std::max(group.most_queued, lane.queued);
        group.most_queued_at_work = std::max(group.most_queued_at_work, lane.queued_outside_waits);
    }
    std::vector<Sharers> all;
    for (auto& [key, group] : groups) all.push_back(std::move(group));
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

std::optional<Finding> finding_about(const Job& job, const Crew& crew, const Sharers& group) {
    const profile::Host* host = host_named(job.profile.run, group.host);
    const size_t cpus = profile::cpus_in(group.cpus).size();
    if (host == nullptr || cpus == 0) return std::nullopt;
    const std::string who = who_shares(group.lanes);
    const std::string queued = analysis::seconds_label(group.most_queued);
    const std::string on_host = job.profile.run.hosts.size() > 1 ? " of " + host->name : "";
    const double lost = group.most_queued * crew.weight();
    const auto lanes = static_cast<double>(group.lanes.size());
    Finding finding{.cause = "shared-cpus"};
    if (host->cpu_quota && *host->cpu_quota < std::min(lanes, static_cast<double>(cpus))) {
        finding.text = fmt::format("{} queued for {}: the cgroup's quota is {:g} CPUs.", who, queued, *host->cpu_quota);
        finding.advice = "Start no more ranks or threads than the quota has CPUs, or raise the quota.";
    } else if (group.lanes.size() > cpus) {
        const size_t on_offer = profile::cpus_in(host->cpuset.empty() ? host->online_cpus : host->cpuset).size();
        const std::string where = cpus == 1 ? fmt::format("share CPU {}", group.cpus) : fmt::format("on {} CPUs", cpus);
        finding.text = fmt::format("{} {}{}, and queued for {}.", who, where, on_host, queued);
        const auto on_this_host = std::ranges::count_if(crew.lanes, [&](const Lane& lane) {
            return job.profile.processes[lane.process].host == group.host && lane.on_cpu.value > kLeastSeconds;
        });
        // Where every CPU is in use, fewer threads would do the same work, and what that saves can't be told.
        const bool has_spare_cpus = on_offer > cpus && static_cast<size_t>(on_this_host) <= on_offer;
        if (has_spare_cpus) finding.seconds = lost;
        finding.advice = has_spare_cpus
                             ? "Give each its own CPU: check the launcher's binding, taskset and OMP_PLACES."
                             : "Start no more busy ranks and threads than there are CPUs, as with OMP_NUM_THREADS.";
    } else {
        // A script's own processes may be the neighbours, and running more of them than CPUs costs it little.
        constexpr double kAlone = 0.9;
        if (crew.weight() < kAlone || group.most_queued_at_work < kLeastNeighbourShare * (crew.end - crew.start))
            return std::nullopt;
        // A thread that loses its CPU while it waits for others may lose nothing.
        finding.seconds = group.most_queued_at_work;
        finding.text = fmt::format("{} queued for {}, while something else used CPU{} {}{}.", who, queued,
                                   cpus == 1 ? "" : "s", group.cpus, on_host);
        finding.advice = "Run where no other program uses these CPUs, or bind each rank or thread to a free one.";
    }
    return finding;
}

}  // namespace

std::optional<Finding> shared_cpus(const Job& job) {
    std::optional<Finding> worst;
    double most = 0;
    for (const Crew& crew : job.crews()) {
        for (const Sharers& group : sharers_in(job, crew)) {
            const double lost = group.most_queued * crew.weight();
            if (lost <= most || !job.is_worth(lost)) continue;
            if (auto finding = finding_about(job, crew, group)) {
                worst = std::move(finding);
                most = lost;
            }
        }
    }
    return worst;
}

}  // namespace strobo::findings
