#include "offline/findings/unevenness.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "offline/analysis/labels.h"
#include "offline/findings/delays.h"
#include "offline/findings/pools.h"
#include "offline/findings/teams.h"

namespace strobo::findings {
namespace {

Unevenness among_ranks(const Job& job, const Crew& crew) {
    Group group{busiest_of_each_rank(crew)};
    const bool has_range = !job.selection.filters().time_range.empty();
    double shortest_start = INFINITY;
    for (const auto lanes : crew.by_rank()) {
        shortest_start = std::min(shortest_start, std::ranges::max_element(lanes, {}, &Lane::mpi_start)->mpi_start);
        double in_mpi = 0;
        double end = 0;
        for (const Lane& lane : lanes) {
            in_mpi = std::max(in_mpi, lane.mpi.value);
            const profile::Process& process = job.profile.processes[lane.process];
            // A rank that was not seen to end may not have.
            const bool has_ended = process.ending <= profile::Process::Ending::replaced_by_exec && !has_range;
            end = std::max(end, has_ended ? job.profile.threads[lane.threads.back()].end : crew.end);
        }
        group.mean_idle += (in_mpi + crew.end - end) / static_cast<double>(crew.ranks);
    }
    // What MPI_Init takes on every rank is no wait for a slower one.
    group.mean_idle = std::max(group.mean_idle - shortest_start, 0.0);
    return unevenness_in(job, crew, group);
}

/// GROMACS's thread-MPI has threads in the place of ranks.
Unevenness among_threads_that_pass_messages(const Job& job, const Crew& crew) {
    Group group{.share_their_paths = false};
    for (const Lane& lane : crew.lanes) {
        const bool is_main = job.profile.threads[lane.threads.front()].main;
        if ((lane.mpi.samples > 0 || is_main) && !lane.rank)
            group.lanes.push_back(&lane), group.mean_idle += lane.mpi.value;
    }
    if (group.lanes.size() < 2) return {};
    group.mean_idle /= static_cast<double>(group.lanes.size());
    return unevenness_in(job, crew, group);
}

}  // namespace

std::vector<const Lane*> busiest_of_each_rank(const Crew& crew) {
    std::vector<const Lane*> busiest;
    for (const auto lanes : crew.by_rank()) {
        // Among threads that work alike, the one that calls MPI shows both sides of the rank.
        constexpr double kAlike = 1.1;
        busiest.push_back(&*std::ranges::max_element(lanes, {}, [](const Lane& lane) {
            if (lane.is_staging) return -1.0;
            return lane.mpi.empty() ? lane.work.value : kAlike * lane.work.value + lane.period;
        }));
    }
    return busiest;
}

std::vector<Unevenness> unevenness_of(const Job& job) {
    std::vector<Unevenness> all(job.crews().size());
    if (!job.selection.filters().threads.empty() || job.selection.filters_places()) return all;
    std::optional<analysis::RegionNodes> regions;
    for (size_t index = 0; index < all.size(); ++index) {
        const Crew& crew = job.crews()[index];
        if (crew.lanes.size() < 2) continue;
        if (job.is_whole())
            all[index] = crew.ranks > 1 ? among_ranks(job, crew) : among_threads_that_pass_messages(job, crew);
        Unevenness teams = in_teams(job, crew, regions);
        keep_worse(all[index].serial, std::move(teams.serial));
        keep_worse(all[index].imbalance, std::move(teams.imbalance));
        const auto is_in_team = [](const Lane& lane) { return lane.openmp_number.has_value(); };
        if (crew.ranks > 1 || std::ranges::any_of(crew.lanes, is_in_team)) continue;
        if (const auto pool = pool_of_threads(job, crew))
            keep_worse(all[index].imbalance, unevenness_in(job, crew, *pool).imbalance);
    }
    for (const auto& [pool, index] : pools_of_processes(job)) {
        const Crew& crew = job.crews()[index];
        Delay delay = unevenness_in(job, crew, pool).imbalance;
        // These are elapsed seconds already, and the crew's will be weighted.
        delay.seconds /= crew.weight();
        keep_worse(all[index].imbalance, std::move(delay));
    }
    return all;
}

std::optional<Finding> worst_delay(const Job& job, const std::vector<Delay>& by_crew, const char* cause,
                                   double least_share) {
    const auto elapsed = [&](const Delay& delay) {
        return delay.seconds * job.crews()[&delay - by_crew.data()].weight();
    };
    const auto worst = std::ranges::max_element(by_crew, {}, elapsed);
    if (worst == by_crew.end()) return std::nullopt;
    double seconds = 0;
    size_t crews = 0;
    for (const Delay& delay : by_crew) {
        if (delay.seconds > 0 && delay.place == worst->place) seconds += elapsed(delay), ++crews;
    }
    if (!job.is_worth(seconds, least_share)) return std::nullopt;
    const std::string others = crews > 1 ? fmt::format(" The same goes for {}.",
                                                       analysis::counted(crews - 1, "other launch", "other launches"))
                                         : "";
    return Finding{cause, seconds, worst->place, worst->text + others, worst->advice, false, worst->scope};
}

}  // namespace strobo::findings
