#include "offline/diff/job_size.h"

#include <algorithm>
#include <map>
#include <set>

#include "offline/analysis/labels.h"

namespace strobo::diff {
namespace {

/// Each thread takes the first lane that is free, so the nth thread of each iteration gets the same one.
void add_lanes(const profile::Profile& profile, std::optional<uint32_t> rank, std::vector<uint32_t> threads,
               std::vector<Lane>& lanes) {
    // A thread can still be on its way out when its successor starts.
    constexpr double kLongestExit = 0.01;
    constexpr double kExitPartOfLife = 0.1;
    std::ranges::stable_sort(threads, {}, [&](uint32_t id) { return profile.threads[id].start; });
    std::multimap<double, size_t> taken_until;
    std::set<size_t> vacant;
    for (const uint32_t id : threads) {
        const profile::Thread& thread = profile.threads[id];
        while (!taken_until.empty() && taken_until.begin()->first <= thread.start)
            vacant.insert(taken_until.extract(taken_until.begin()).mapped());
        const size_t lane = vacant.empty() ? lanes.size() : vacant.extract(vacant.begin()).value();
        if (lane == lanes.size()) lanes.push_back({rank});
        lanes[lane].threads.push_back(id);
        lanes[lane].has_main_thread |= thread.main;
        taken_until.emplace(thread.end - std::min(kLongestExit, kExitPartOfLife * (thread.end - thread.start)), lane);
    }
}

struct LaneTimes {
    const Lane* lane;
    double life = 0, cpu = 0, queued = 0;

    LaneTimes(const profile::Profile& profile, const Lane& of) : lane(&of) {
        for (const uint32_t id : of.threads) {
            const profile::Thread& thread = profile.threads[id];
            life += thread.end - thread.start;
            cpu += thread.cpu_seconds;
            queued += thread.queued_seconds;
        }
    }
};

std::map<profile::FunctionId, double> cpu_by_function(const profile::Profile& profile, const Lane& lane) {
    std::map<profile::FunctionId, double> seconds;
    for (const uint32_t id : lane.threads) {
        for (const profile::Cost& cost : profile.threads[id].costs) {
            if (cost.metric == profile::kCpuTime) seconds[profile.frame_at(cost.node).function] += cost.value;
        }
    }
    return seconds;
}

double cpu_in_same_code(const profile::Profile& profile, const Lane& one, const Lane& other) {
    auto of_one = cpu_by_function(profile, one);
    double in_same_code = 0;
    for (const auto& [function, seconds] : cpu_by_function(profile, other))
        in_same_code += std::min(seconds, of_one[function]);
    return in_same_code;
}

/// As the stages of a pipeline do, which are no pool.
bool runs_other_programs(const profile::Profile& profile, const LaneTimes& one, const LaneTimes& worker) {
    const auto program_of = [&](uint32_t id) {
        return analysis::program_label(profile.processes[profile.threads[id].process].command);
    };
    std::map<std::string, double> of_worker;
    for (const uint32_t id : worker.lane->threads) of_worker[program_of(id)] += profile.threads[id].cpu_seconds;
    double in_same = 0;
    for (const uint32_t id : one.lane->threads) {
        double& left = of_worker[program_of(id)];
        const double shared = std::min(left, profile.threads[id].cpu_seconds);
        left -= shared;
        in_same += shared;
    }
    constexpr double kRealShare = 0.25;
    return in_same < kRealShare * std::min(one.cpu, worker.cpu);
}

/// A main thread may take a share of the pool's work, or do only the serial parts and wait for the pool in between.
bool works_beside(const profile::Profile& profile, const LaneTimes& leader, const LaneTimes& worker) {
    constexpr double kRealShare = 0.25;
    constexpr double kNearlyAll = 0.9;
    const double time_alone = std::max(leader.life - worker.life, 0.0);
    // Format 1 doesn't say how long threads queued. The main thread may have got its CPU as seldom as the worker did.
    const double awake = worker.queued > 0 ? leader.cpu + leader.queued : leader.cpu * worker.life / worker.cpu;
    const bool may_have_slept_through = leader.life - awake >= kNearlyAll * worker.life;
    if (may_have_slept_through) return false;
    // A pool that lives as long as its process may have been idle while the main thread worked.
    const bool worker_was_busy = worker.cpu + worker.queued >= kNearlyAll * worker.life;
    if (worker_was_busy && leader.cpu - time_alone >= kRealShare * worker.cpu) return true;
    return cpu_in_same_code(profile, *leader.lane, *worker.lane) >= kRealShare * worker.cpu;
}

size_t size_of_pool(const profile::Profile& profile, std::span<const Lane> lanes) {
    // Below this share of the CPU time, a thread only starts, watches or serves the others.
    constexpr double kLeastWork = 0.05;
    std::vector<LaneTimes> pool;
    double all_cpu = 0;
    for (const Lane& lane : lanes) all_cpu += pool.emplace_back(profile, lane).cpu;
    const auto busiest = [&] { return *std::ranges::max_element(pool, {}, &LaneTimes::cpu); };

    const double least_of_leader = kLeastWork * busiest().cpu;
    const auto first = std::ranges::find_if(
        pool, [&](const LaneTimes& times) { return times.lane->has_main_thread && times.cpu >= least_of_leader; });
    std::optional<LaneTimes> leader;
    if (first != pool.end()) leader = *first, pool.erase(first);
    if (pool.empty() || all_cpu - (leader ? leader->cpu : 0) <= kLeastWork * all_cpu) return 1;

    const LaneTimes worker = busiest();
    std::erase_if(pool, [&](const LaneTimes& times) {
        constexpr double kLeastOtherWork = 0.2;
        return times.cpu < kLeastWork * worker.cpu || runs_other_programs(profile, times, worker) ||
               (times.cpu < kLeastOtherWork * worker.cpu &&
                2 * cpu_in_same_code(profile, *times.lane, *worker.lane) < times.cpu);
    });
    return pool.size() +
           (leader && !runs_other_programs(profile, *leader, worker) && works_beside(profile, *leader, worker) ? 1 : 0);
}

size_t size_of_team(const profile::Profile& profile, std::span<const Lane> lanes) {
    std::set<uint32_t> numbers = {0};
    for (const Lane& lane : lanes) {
        for (const uint32_t id : lane.threads) numbers.insert(profile.threads[id].openmp_number.value_or(0));
    }
    return numbers.size();
}

}  // namespace

std::vector<Lane> lanes_of(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::map<std::optional<uint32_t>, std::vector<uint32_t>> ranks;
    for (const uint32_t id : selection.threads()) {
        if (!profile.threads[id].helper) ranks[profile.processes[profile.threads[id].process].rank].push_back(id);
    }
    std::vector<Lane> lanes;
    for (auto& [rank, threads] : ranks) {
        // Shells and other processes that mostly wait would scatter a script's workers over further lanes.
        const uint32_t first = profile.threads[threads.front()].process;
        const auto stays = [&](uint32_t id) {
            constexpr double kMostlyWaits = 0.1;
            const profile::Thread& thread = profile.threads[id];
            return !thread.main || thread.process == first ||
                   thread.cpu_seconds >= kMostlyWaits * (thread.end - thread.start - thread.queued_seconds);
        };
        std::vector<uint32_t> working, waiting;
        std::ranges::partition_copy(threads, std::back_inserter(working), std::back_inserter(waiting), stays);
        add_lanes(profile, rank, std::move(working), lanes);
        add_lanes(profile, rank, std::move(waiting), lanes);
    }
    return lanes;
}

std::string JobSize::label() const {
    if (ranks == 0) return analysis::counted(threads, "thread");
    return analysis::counted(ranks, "rank") + (threads > 1 ? " of " + analysis::counted(threads, "thread") : "");
}

size_t working_threads(const analysis::Selection& selection, const std::vector<Lane>& lanes) {
    std::vector<size_t> counts;
    for (auto first = lanes.begin(), end = first; first != lanes.end(); first = end) {
        while (end != lanes.end() && end->rank == first->rank) ++end;
        const bool are_launchers = !first->rank && end != lanes.end();
        if (are_launchers) continue;
        counts.push_back(
            std::max(size_of_team(selection.profile(), {first, end}), size_of_pool(selection.profile(), {first, end})));
    }
    std::ranges::sort(counts);
    return counts.empty() ? 1 : counts[(counts.size() - 1) / 2];
}

}  // namespace strobo::diff
