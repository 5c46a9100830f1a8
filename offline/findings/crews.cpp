#include "offline/findings/crews.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "offline/analysis/spread.h"

namespace strobo::findings {
namespace {

/// A thread follows an earlier one of its OpenMP number that has ended.
void add_lanes(const profile::Profile& profile, std::vector<uint32_t> threads, Crew& crew) {
    std::ranges::stable_sort(threads, {}, [&](uint32_t id) { return profile.threads[id].start; });
    std::map<std::pair<uint32_t, std::optional<uint32_t>>, std::multimap<double, size_t>> ends;
    const auto first = static_cast<ptrdiff_t>(crew.lanes.size());
    for (const uint32_t id : threads) {
        const profile::Thread& thread = profile.threads[id];
        auto& lanes = ends[{thread.process, thread.openmp_number}];
        // A dismissed thread can still be on its way out when its successor starts.
        const double early = thread.start + (thread.end - thread.start) / 10;
        size_t lane = crew.lanes.size();
        if (!lanes.empty() && lanes.begin()->first <= early) {
            lane = lanes.extract(lanes.begin()).mapped();
        } else {
            crew.lanes.push_back({{}, thread.process, profile.processes[thread.process].rank, thread.openmp_number});
        }
        crew.lanes[lane].threads.push_back(id);
        lanes.emplace(thread.end, lane);
        crew.start = std::min(crew.start, thread.start);
        crew.end = std::max(crew.end, thread.end);
    }
    std::ranges::stable_sort(crew.lanes.begin() + first, crew.lanes.end(), {}, &Lane::process);
}

/// A rank number alone, as a script can set it, doesn't make two processes run at the same time.
bool run_together(const profile::Profile& profile, const std::vector<analysis::Owner>& ranks) {
    double last_start = 0;
    double first_end = INFINITY;
    for (const analysis::Owner& rank : ranks) {
        double start = INFINITY;
        double end = 0;
        for (const uint32_t id : rank.threads)
            start = std::min(start, profile.threads[id].start), end = std::max(end, profile.threads[id].end);
        last_start = std::max(last_start, start);
        first_end = std::min(first_end, end);
    }
    return last_start <= first_end;
}

/// The share of its life for which its busiest lane ran or was ready to.
double busy_share(const profile::Profile& profile, const Crew& crew) {
    double most = 0;
    for (const Lane& lane : crew.lanes) {
        double seconds = 0;
        for (const uint32_t id : lane.threads)
            seconds += profile.threads[id].cpu_seconds + profile.threads[id].queued_seconds;
        most = std::max(most, seconds);
    }
    return crew.end > crew.start ? std::min(most / (crew.end - crew.start), 1.0) : 0;
}

void find_overlaps(const profile::Profile& profile, std::vector<Crew>& crews) {
    struct Moment {
        double change = 0;       ///< In how many crews are busy.
        double busy_so_far = 0;  ///< Seconds, summed over them.
    };
    std::map<double, Moment> moments;
    for (const Crew& crew : crews) {
        const double share = busy_share(profile, crew);
        moments[crew.start].change += share;
        moments[crew.end].change -= share;
    }
    double busy = 0;
    double sum = 0;
    double previous = 0;
    for (auto& [time, moment] : moments) {
        moment.busy_so_far = sum += busy * (time - previous);
        busy += moment.change;
        previous = time;
    }
    for (Crew& crew : crews) {
        const double own = busy_share(profile, crew) * (crew.end - crew.start);
        crew.others_busy = std::max(moments[crew.end].busy_so_far - moments[crew.start].busy_so_far - own, 0.0);
    }
}

template <class Key>
std::vector<std::span<const Lane>> runs_of(const std::vector<Lane>& lanes, Key Lane::*key) {
    std::vector<std::span<const Lane>> runs;
    for (auto first = lanes.begin(); first != lanes.end();) {
        const auto end = std::find_if(first, lanes.end(), [&](const Lane& lane) { return lane.*key != (*first).*key; });
        runs.emplace_back(first, end);
        first = end;
    }
    return runs;
}

}  // namespace

std::vector<std::span<const Lane>> Crew::by_rank() const { return runs_of(lanes, &Lane::rank); }
std::vector<std::span<const Lane>> Crew::by_process() const { return runs_of(lanes, &Lane::process); }

std::vector<Crew> crews_of(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::map<std::optional<uint32_t>, std::vector<analysis::Owner>> steps;
    for (analysis::Owner& rank : analysis::working_ranks_of(selection)) {
        if (!rank.threads.empty()) steps[rank.step].push_back(std::move(rank));
    }
    std::vector<Crew> crews;
    for (auto& [step, ranks] : steps) {
        const bool together = run_together(profile, ranks);
        const size_t size = step ? profile.run.steps[*step].job_size.value_or(0) : 0;
        for (analysis::Owner& rank : ranks) {
            if (!together || &rank == &ranks.front())
                crews.push_back({.step = step, .start = INFINITY, .has_all_ranks = together && ranks.size() >= size});
            ++crews.back().ranks;
            add_lanes(profile, std::move(rank.threads), crews.back());
        }
    }
    std::map<uint32_t, std::vector<uint32_t>> processes;
    for (const uint32_t id : selection.threads()) {
        if (profile.threads[id].helper) continue;
        if (const uint32_t process = profile.threads[id].process; !profile.processes[process].rank)
            processes[process].push_back(id);
    }
    for (auto& [process, threads] : processes)
        add_lanes(profile, std::move(threads), crews.emplace_back(Crew{.start = INFINITY}));
    find_overlaps(profile, crews);
    return crews;
}

}  // namespace strobo::findings
