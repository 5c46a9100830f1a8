// How much time uneven work costs, among ranks or threads that ran side by side.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "offline/analysis/allowed_cpus.h"
#include "offline/analysis/cut_short.h"
#include "offline/analysis/shared_work.h"
#include "offline/analysis/steps.h"
#include "offline/analysis/summary.h"
#include "offline/analysis/suspension.h"

namespace strobo::analysis {
namespace {

/// The extremes are estimates of the true ones. Their owners are the likeliest.
Spread spread_beyond_noise(const std::vector<Measurement>& figures, const std::vector<Owner>& owners) {
    const auto least = std::ranges::min_element(figures, is_clearly_below, &Measurement::value);
    const auto most = std::ranges::max_element(figures, is_clearly_below, &Measurement::value);
    return {true_smallest(figures), mean_of(figures), true_largest(figures), owners[least - figures.begin()].id,
            owners[most - figures.begin()].id};
}

/// Teams differ in size from region to region, so a thread may have less work only because it was in fewer of them. Its
/// shortfall counts as far as it spent that much longer waiting than the slowest thread did, and the rest is filled in.
/// Returns how many threads the teams had on average.
double allow_for_absence(const Selection& selection, const std::vector<Owner>& places, std::vector<Measurement>& work) {
    const auto slowest =
        static_cast<size_t>(std::ranges::max_element(work, is_clearly_below, &Measurement::value) - work.begin());
    const double most = work[slowest].value;
    const double slowest_wait = seconds_held_up(selection, places[slowest]);
    double size = 0;
    for (size_t i = 0; i < places.size(); ++i) {
        const double extra_wait = std::max(seconds_held_up(selection, places[i]) - slowest_wait, 0.0);
        const double present = work[i].value + extra_wait;
        size += present < most ? present / most : 1;
        work[i].value = std::max(work[i].value, most - extra_wait);
    }
    return size;
}

/// Of each owner: the most that one of its threads has in activities of that role.
std::vector<double> seconds_in_role(const Selection& selection, const Peers& peers, profile::MetricId clock,
                                    profile::Activity::Role role) {
    std::vector<double> owners;
    for (const Owner& owner : peers.owners) {
        double& most = owners.emplace_back();
        for (const uint32_t id : owner.threads) {
            double seconds = 0;
            for (const Charge& charge : selection.charges(id, clock))
                seconds += selection.profile().activities[charge.activity].role == role ? charge.tally.value : 0;
            most = std::max(most, seconds);
        }
    }
    return owners;
}

/// The mean CPU time that no sample saw, which may have been work or waiting. 0 where it is too little to matter.
double seconds_in_doubt(const Selection& selection, const Peers& peers, const Imbalance& imbalance) {
    constexpr double kMuch = 0.25, kLeastSamplesDue = 10;
    const auto unseen = seconds_in_role(selection, peers, profile::kCpuTime, profile::Activity::Role::unseen);
    const double mean = std::accumulate(unseen.begin(), unseen.end(), 0.0) / static_cast<double>(unseen.size());
    return mean > kMuch * imbalance.work.max && mean * selection.profile().run.rate >= kLeastSamplesDue ? mean : 0;
}

Imbalance imbalance_among(const Selection& selection, const Peers& peers, const SharedWork& shared) {
    std::vector<Measurement> work = shared.work();
    if (is_cut_short(selection.profile(), peers.owners.front().threads.front()))
        even_out_queuing(work,
                         seconds_in_role(selection, peers, profile::kOffCpuTime, profile::Activity::Role::queuing));
    const auto owners = static_cast<double>(work.size());
    const uint32_t slowest =
        peers.owners[std::ranges::max_element(work, is_clearly_below, &Measurement::value) - work.begin()].id;
    const double sharers = peers.kind == Peers::Kind::team ? allow_for_absence(selection, peers.owners, work) : owners;
    Spread spread = spread_beyond_noise(work, peers.owners);
    spread.max_owner = slowest;
    spread.step = step_of(selection.profile(), peers.owners.front().threads.front());
    const double saving = (spread.max - spread.mean) * (owners / sharers);
    if (sharers < owners) {
        spread.mean = spread.max - saving;
        spread.min = std::min(spread.min, spread.mean);
    }
    return {.over_ranks = peers.kind == Peers::Kind::ranks, .work = spread, .seconds_to_save = saving};
}

/// Those that are furthest above their mean on the slowest owner, whether by chance or not.
std::vector<profile::FunctionId> suspect_functions(const Selection& selection, const Peers& peers,
                                                   const SharedWork& shared, uint32_t slowest) {
    constexpr size_t kSuspects = 8;
    std::vector<double> excess(selection.profile().functions.size());
    for (const Owner& owner : peers.owners) {
        const double weight = (owner.id == slowest ? 1 : 0) - 1 / static_cast<double>(peers.owners.size());
        for (const uint32_t id : owner.threads) {
            for (const Charge& charge : shared.charges(id))
                excess[selection.function_at_work(charge.node)] += weight * charge.tally.value;
        }
    }
    std::vector<profile::FunctionId> suspects;
    for (profile::FunctionId id = 0; id < excess.size(); ++id) {
        if (excess[id] > 0 && !profile::waits_for_threads(selection.profile().functions[id])) suspects.push_back(id);
    }
    std::ranges::stable_sort(suspects, std::greater{}, [&](profile::FunctionId id) { return excess[id]; });
    suspects.resize(std::min(suspects.size(), kSuspects));
    return suspects;
}

/// What the others do more of, such as spinning while they wait, is not what makes the slowest slow.
void add_worst_function(const Selection& selection, const Peers& peers, const SharedWork& shared, double in_doubt,
                        Imbalance& imbalance) {
    const uint32_t slowest = imbalance.work.max_owner;
    const auto place = std::ranges::find(peers.owners, slowest, &Owner::id) - peers.owners.begin();
    const std::vector<profile::FunctionId> suspects = suspect_functions(selection, peers, shared, slowest);
    const auto seconds = shared.work_in(suspects);
    double worst = in_doubt;
    for (size_t i = 0; i < suspects.size(); ++i) {
        const Spread spread = spread_beyond_noise(seconds[i], peers.owners);
        const double excess = std::min(seconds[i][place].value, spread.max) - spread.mean;
        if (excess <= worst) continue;
        worst = excess;
        imbalance.function = suspects[i];
        imbalance.function_seconds = spread;
    }
}

/// The mean time for which they had nothing to do. Threads that are all at work or queuing until the end gain nothing.
double mean_time_to_spare(const Selection& selection, const Peers& peers) {
    const profile::Profile& profile = selection.profile();
    Interval life{INFINITY, 0};
    double busy = 0;
    for (const uint32_t id : peers.all_threads()) {
        life = {std::min(life.low, profile.threads[id].start), std::max(life.high, profile.threads[id].end)};
        for (const Charge& charge : selection.charges(id, profile::kWallTime)) {
            if (is_queuing(profile, charge.activity)) busy += charge.tally.value;
            if (is_work(profile, charge.activity)) busy += charge.tally.sampled();
        }
    }
    return std::max(life.high - life.low - busy / static_cast<double>(peers.owners.size()), 0.0);
}

/// The elapsed time that would be saved if the work of their processes kept all of their CPUs busy.
double most_that_cpus_allow(const Selection& selection, const Peers& peers) {
    const profile::Profile& profile = selection.profile();
    std::set<uint32_t> processes;
    Interval life{INFINITY, 0};
    for (const uint32_t id : peers.all_threads()) processes.insert(profile.threads[id].process);
    std::vector<uint32_t> threads;
    double work = 0;
    for (const uint32_t id : selection.threads()) {
        const profile::Thread& thread = profile.threads[id];
        if (!processes.contains(thread.process) || thread.helper || thread.is_remainder()) continue;
        threads.push_back(id);
        life = {std::min(life.low, thread.start), std::max(life.high, thread.end)};
        for (const Charge& charge : selection.charges(id, profile::kCpuTime))
            work += is_work(profile, charge.activity) ? charge.tally.value : 0;
    }
    const double most = most_saving_on_cpus(profile, threads, life.high - life.low, work);
    const bool has_cpu_each = cpus_for(profile, peers.all_threads()) >= peers.owners.size();
    return peers.kind == Peers::Kind::threads && has_cpu_each ? std::min(most, mean_time_to_spare(selection, peers))
                                                              : most;
}

/// That of the step, or of the process, where balancing would save most.
std::optional<Imbalance> worst_imbalance(const Selection& selection, const std::vector<Peers>& groups,
                                         profile::MetricId clock,
                                         const std::function<bool(const Imbalance&)>& is_wanted) {
    const bool in_teams = std::ranges::count(groups, Peers::Kind::team, &Peers::kind) > 0;
    const RegionNodes regions = in_teams ? RegionNodes(selection.profile()) : RegionNodes();
    std::optional<Imbalance> worst;
    const Peers* worst_peers = nullptr;
    for (const Peers& peers : groups) {
        const Imbalance found = imbalance_among(selection, peers, {selection, peers, clock, regions});
        if (found.work.max <= 0 || (worst && found.seconds_to_save <= worst->seconds_to_save)) continue;
        worst = found;
        worst_peers = &peers;
    }
    if (!worst || !is_wanted(*worst)) return std::nullopt;
    const double in_doubt = seconds_in_doubt(selection, *worst_peers, *worst);
    if (worst->seconds_to_save > 0 && in_doubt > worst->seconds_to_save) return std::nullopt;
    if (worst->seconds_to_save <= 0) return worst;
    add_worst_function(selection, *worst_peers, {selection, *worst_peers, clock, regions}, in_doubt, *worst);
    constexpr double kClearlyLess = 0.9;
    if (const double most = most_that_cpus_allow(selection, *worst_peers); most < kClearlyLess * worst->seconds_to_save)
        worst->seconds_to_save_on_their_cpus = most;
    return worst;
}

/// As when one rank waits for a disk, and the others for it.
bool sleep_changes_the_finding(const std::optional<Imbalance>& by_cpu, const Imbalance& by_wall) {
    constexpr double kTelling = 0.1;
    const bool same_owner = by_cpu && by_cpu->work.max_owner == by_wall.work.max_owner;
    const double known = same_owner ? by_cpu->seconds_to_save / by_cpu->work.max : 0;
    return by_wall.seconds_to_save > (known + kTelling) * by_wall.work.max;
}

}  // namespace

void add_imbalances(const Selection& selection, Summary& summary) {
    const std::vector<Peers> groups = peers_of(selection);
    for (const Peers& peers : groups) {
        summary.maybe_suspended_seconds = std::max(summary.maybe_suspended_seconds,
                                                   seconds_maybe_suspended(selection.profile(), peers.all_threads()));
    }
    summary.imbalance = worst_imbalance(selection, groups, selection.time(), [](const Imbalance&) { return true; });
    if (selection.time() == profile::kWallTime) return;
    summary.wall_imbalance = worst_imbalance(selection, groups, profile::kWallTime, [&](const Imbalance& by_wall) {
        return sleep_changes_the_finding(summary.imbalance, by_wall);
    });
}

}  // namespace strobo::analysis
