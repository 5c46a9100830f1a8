#include "offline/analysis/peers.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "offline/analysis/slices.h"
#include "offline/symbols/jit_map.h"

namespace strobo::analysis {
namespace {

bool is_cpu_sample(const profile::Cost& cost) { return cost.metric == profile::kCpuTime && cost.samples > 0; }

Interval life_of(const profile::Profile& profile, const Owner& owner) {
    Interval life{std::numeric_limits<double>::infinity(), 0};
    for (const uint32_t id : owner.threads) {
        life = {std::min(life.low, profile.threads[id].start), std::max(life.high, profile.threads[id].end)};
    }
    return life;
}

double cpu_seconds_of(const profile::Profile& profile, const Owner& owner) {
    double seconds = 0;
    for (const uint32_t id : owner.threads) seconds += profile.threads[id].cpu_seconds;
    return seconds;
}

std::vector<Peers> ranks_by_step(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::map<std::optional<uint32_t>, std::map<uint32_t, std::vector<uint32_t>>> steps;
    for (const uint32_t id : selection.threads()) {
        const profile::Process& process = profile.processes[profile.threads[id].process];
        if (process.rank) steps[process.step][*process.rank].push_back(id);
    }
    std::vector<Peers> all;
    for (auto& [step, threads_by_rank] : steps) {
        std::vector<Owner> ranks;
        for (auto& [rank, threads] : threads_by_rank) ranks.push_back({rank, std::move(threads)});
        // A rank number alone, as a script can set it, doesn't make two processes run at the same time.
        const auto cpu_seconds = [&](const Owner& rank) { return cpu_seconds_of(profile, rank); };
        const Interval busiest = life_of(profile, *std::ranges::max_element(ranks, {}, cpu_seconds));
        std::erase_if(ranks, [&](const Owner& rank) {
            const Interval life = life_of(profile, rank);
            return life.low > busiest.high || life.high < busiest.low;
        });
        all.push_back({Peers::Kind::ranks, std::move(ranks)});
    }
    return all;
}

std::vector<Owner> places_in_team(const profile::Profile& profile, std::vector<Owner> workers) {
    std::ranges::stable_sort(workers, {}, [&](const Owner& worker) { return profile.threads[worker.id].start; });
    std::vector<Owner> places;
    // By OpenMP number, and then by when the place's last thread ended.
    std::map<std::optional<uint32_t>, std::multimap<double, size_t>> vacancies;
    for (const Owner& worker : workers) {
        const profile::Thread& thread = profile.threads[worker.id];
        auto& vacant = vacancies[thread.openmp_number];
        size_t place = places.size();
        if (!vacant.empty()) {
            // A dismissed thread can still be on its way out when its successor starts.
            const profile::Thread& last = profile.threads[places[vacant.begin()->second].threads.back()];
            const double shorter_life = std::min(thread.end - thread.start, last.end - last.start);
            if (last.end - thread.start < shorter_life / 2) place = vacant.extract(vacant.begin()).mapped();
        }
        if (place == places.size()) places.push_back({worker.id, {}});
        places[place].threads.push_back(worker.id);
        vacant.emplace(thread.end, place);
    }
    return places;
}

/// The share of the thread's CPU time that lies in or next to one of `slices`.
double share_of_work_in(const profile::Thread& thread, const std::set<int>& slices) {
    double inside = 0;
    double all = 0;
    for (const profile::Cost& cost : thread.costs) {
        if (!is_cpu_sample(cost)) continue;
        const auto nearest = slices.lower_bound(cost.slice - 1);
        if (nearest != slices.end() && *nearest <= cost.slice + 1) inside += cost.value;
        all += cost.value;
    }
    return all > 0 ? inside / all : 1;
}

/// A process can have several pools of threads. This keeps the main thread, the busiest other one, and those that
/// started and worked with that one. A thread that ends early stays, since it may have been given too little.
void keep_busiest_pool(const profile::Profile& profile, std::vector<Owner>& workers) {
    constexpr double kStartingPartOfLife = 0.2;
    constexpr double kMostly = 0.5;
    const auto work_unless_main = [&](const Owner& worker) {
        return profile.threads[worker.id].main ? -1 : profile.threads[worker.id].cpu_seconds;
    };
    const profile::Thread& busiest = profile.threads[std::ranges::max_element(workers, {}, work_unless_main)->id];
    std::set<int> busy_slices;
    for (const profile::Cost& cost : busiest.costs) {
        if (is_cpu_sample(cost)) busy_slices.insert(cost.slice);
    }
    std::erase_if(workers, [&](const Owner& worker) {
        const profile::Thread& thread = profile.threads[worker.id];
        if (thread.main) return false;
        return std::abs(thread.start - busiest.start) > kStartingPartOfLife * (busiest.end - busiest.start) ||
               share_of_work_in(thread, busy_slices) < kMostly;
    });
}

/// The user's functions are told apart by themselves, and a library's by their callers too, since any code may copy
/// memory.
std::map<std::pair<profile::FunctionId, profile::FunctionId>, double> sampled_code_of(const profile::Profile& profile,
                                                                                      const profile::Thread& thread) {
    std::map<std::pair<profile::FunctionId, profile::FunctionId>, double> seconds;
    for (const profile::Cost& cost : thread.costs) {
        if (!is_cpu_sample(cost)) continue;
        const bool is_own = profile.function_at(cost.node).kind == profile::CodeKind::own;
        const profile::NodeId caller = is_own ? cost.node : profile.nodes[cost.node].parent;
        seconds[{profile.frame_at(cost.node).function, profile.frame_at(caller).function}] += cost.value;
    }
    return seconds;
}

/// Off the CPU, in a function that `is_wanted`.
double seconds_asleep(const profile::Profile& profile, const profile::Thread& thread,
                      bool (*is_wanted)(const profile::Function&)) {
    double seconds = 0;
    for (const profile::Cost& cost : thread.costs) {
        if (cost.metric == profile::kOffCpuTime && is_wanted(profile.function_at(cost.node))) seconds += cost.value;
    }
    return seconds;
}

bool mostly_naps(const profile::Profile& profile, const profile::Thread& thread) {
    return seconds_asleep(profile, thread, profile::naps_or_polls) > thread.cpu_seconds;
}

/// The most that one of them has spent in naps or blocked in I/O. The others may all have waited for that.
double longest_outside_wait(const profile::Profile& profile, const std::vector<uint32_t>& threads) {
    double most = 0;
    for (const uint32_t id : threads) {
        most = std::max(most, seconds_asleep(profile, profile.threads[id], [](const profile::Function& function) {
                            return profile::naps_or_polls(function) || function.kind == profile::CodeKind::io;
                        }));
    }
    return most;
}

/// A thread that has little to do or polls, and does something else than the workers, only reads, writes or waits for
/// them.
void drop_attendants(const profile::Profile& profile, std::vector<Owner>& workers) {
    constexpr double kLittle = 0.1;
    const auto cpu_seconds = [&](const Owner& worker) { return profile.threads[worker.id].cpu_seconds; };
    const profile::Thread& busiest = profile.threads[std::ranges::max_element(workers, {}, cpu_seconds)->id];
    const auto work = sampled_code_of(profile, busiest);
    std::erase_if(workers, [&](const Owner& worker) {
        if (cpu_seconds(worker) >= kLittle * busiest.cpu_seconds && !mostly_naps(profile, profile.threads[worker.id]))
            return false;
        double same = 0;
        double other = 0;
        for (const auto& [code, seconds] : sampled_code_of(profile, profile.threads[worker.id]))
            (work.contains(code) ? same : other) += seconds;
        return same <= other;
    });
}

/// What a main thread does before the others start and after they end doesn't make it one of them.
void drop_joining_main_thread(const profile::Profile& profile, std::vector<Owner>& workers) {
    constexpr double kNextToNothing = 0.02;
    const auto main = std::ranges::find_if(workers, [&](const Owner& one) { return profile.threads[one.id].main; });
    if (main == workers.end()) return;
    Owner others;
    double most = 0;
    for (const Owner& worker : workers) {
        if (worker.id == main->id) continue;
        others.threads.push_back(worker.id);
        most = std::max(most, profile.threads[worker.id].cpu_seconds);
    }
    const Interval life = life_of(profile, others);
    double beside = 0;
    for (const profile::Cost& cost : profile.threads[main->id].costs) {
        const bool is_inside =
            seconds_at_slice(cost.slice) >= life.low && seconds_at_slice(cost.slice + 1U) <= life.high;
        if (is_cpu_sample(cost) && is_inside) beside += cost.value;
    }
    if (beside < kNextToNothing * most) workers.erase(main);
}

bool runs_own_code(const profile::Profile& profile, const profile::Thread& thread) {
    for (const profile::Cost& cost : thread.costs) {
        if (!is_cpu_sample(cost)) continue;
        for (profile::NodeId node = cost.node; node >= profile::Node::kFirst; node = profile.nodes[node].parent) {
            const profile::Function& function = profile.function_at(node);
            if (function.kind == profile::CodeKind::own || function.name == symbols::JitMap::kAnonymous) return true;
        }
    }
    return false;
}

/// A library's pool, such as that of NumPy's BLAS, can't take over any of the user's code.
void drop_caller_of_pool(const profile::Profile& profile, std::vector<Owner>& workers) {
    const auto is_users = [&](const Owner& worker) { return runs_own_code(profile, profile.threads[worker.id]); };
    if (std::ranges::count_if(workers, is_users) != 1) return;
    std::erase_if(workers, [&](const Owner& worker) { return profile.threads[worker.id].main && is_users(worker); });
}

/// Such as a JVM's compilers and collectors, which run none of the program.
void drop_servants_of_interpreter(const profile::Profile& profile, std::vector<Owner>& workers) {
    std::erase_if(workers, [&](const Owner& worker) {
        const profile::Thread& thread = profile.threads[worker.id];
        double in_interpreter = 0;
        for (const profile::Cost& cost : thread.costs) {
            if (is_cpu_sample(cost) && profile.function_at(cost.node).kind == profile::CodeKind::interpreter)
                in_interpreter += cost.value;
        }
        return in_interpreter > thread.cpu_seconds / 2 && !runs_own_code(profile, thread);
    });
}

/// In the slices in which the others worked, the busiest one slept for about as long, so they can have taken turns.
bool may_take_turns(const profile::Profile& profile, const std::vector<Owner>& workers, double otherwise_explained) {
    constexpr double kMostly = 0.75, kLittle = 0.05;
    const auto cpu_seconds = [&](const Owner& worker) { return profile.threads[worker.id].cpu_seconds; };
    const uint32_t busiest_id = std::ranges::max_element(workers, {}, cpu_seconds)->id;
    const profile::Thread& busiest = profile.threads[busiest_id];
    double others = 0;
    std::set<uint32_t> slices;
    for (const Owner& worker : workers) {
        for (const profile::Cost& cost : profile.threads[worker.id].costs) {
            if (worker.id != busiest_id && is_cpu_sample(cost)) others += cost.value, slices.insert(cost.slice);
        }
    }
    double asleep = -busiest.queued_seconds - otherwise_explained;
    for (const uint32_t slice : slices)
        asleep += std::max(
            std::min(seconds_at_slice(slice + 1), busiest.end) - std::max(seconds_at_slice(slice), busiest.start), 0.0);
    for (const profile::Cost& cost : busiest.costs)
        asleep -= is_cpu_sample(cost) && slices.contains(cost.slice) ? cost.value : 0;
    return others > kLittle * busiest.cpu_seconds && asleep > kMostly * others;
}

/// Threads that come and go have nothing to balance.
bool work_steadily(const profile::Profile& profile, const std::vector<Owner>& workers, double all_work) {
    constexpr double kLongLived = 0.5;
    constexpr double kNearlyAll = 0.9;
    double last_start = 0;
    double first_end = profile.run.seconds;
    double longest_life = 0;
    double work = 0;
    for (const Owner& worker : workers) {
        const profile::Thread& thread = profile.threads[worker.id];
        last_start = std::max(last_start, thread.start);
        first_end = std::min(first_end, thread.end);
        if (!thread.main) longest_life = std::max(longest_life, thread.end - thread.start);
        work += thread.cpu_seconds;
    }
    return last_start < first_end && longest_life >= kLongLived * profile.run.seconds && work >= kNearlyAll * all_work;
}

std::vector<Peers> threads_by_process(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::map<uint32_t, std::vector<Owner>> processes;
    for (Owner& worker : workers_of(selection))
        processes[profile.threads[worker.id].process].push_back(std::move(worker));
    // A script's programs have nothing to do with each other, and no one of them speaks for the run.
    const auto is_no_rank = [&](const auto& entry) { return !profile.processes[entry.first].rank; };
    if (std::ranges::count_if(processes, is_no_rank) > 1) return {};

    std::vector<double> work(profile.processes.size());
    std::map<uint32_t, std::vector<uint32_t>> threads;
    double all_work = 0;
    for (const uint32_t id : selection.threads()) {
        if (!profile.threads[id].helper) threads[profile.threads[id].process].push_back(id);
        work[profile.threads[id].process] += profile.threads[id].cpu_seconds;
        all_work += profile.threads[id].cpu_seconds;
    }
    std::vector<Peers> all;
    for (auto& [process, workers] : processes) {
        const auto in_team = [&](const Owner& worker) { return profile.threads[worker.id].openmp_number.has_value(); };
        if (std::ranges::all_of(workers, in_team)) {
            std::vector<Owner> places = places_in_team(profile, workers);
            const auto opens = [&](const Owner& place) { return profile.threads[place.id].openmp_number == 0; };
            const auto openers = std::ranges::count_if(places, opens);
            if (openers <= 1) all.push_back({Peers::Kind::team, std::move(places)});
            // Threads that each open teams of one, as GROMACS's do, are plain threads. Larger teams can't be told
            // apart.
            if (openers <= 1 || openers < std::ssize(workers)) continue;
        }
        keep_busiest_pool(profile, workers);
        if (!work_steadily(profile, workers, profile.processes[process].rank ? work[process] : all_work)) continue;
        drop_attendants(profile, workers);
        drop_joining_main_thread(profile, workers);
        drop_caller_of_pool(profile, workers);
        drop_servants_of_interpreter(profile, workers);
        if (workers.size() > 1 && !may_take_turns(profile, workers, longest_outside_wait(profile, threads[process])))
            all.push_back({Peers::Kind::threads, std::move(workers)});
    }
    return all;
}

}  // namespace

std::vector<uint32_t> Peers::all_threads() const {
    std::vector<uint32_t> ids;
    for (const Owner& owner : owners) ids.insert(ids.end(), owner.threads.begin(), owner.threads.end());
    return ids;
}

std::vector<Peers> peers_of(const Selection& selection) {
    std::vector<Peers> all = compares_ranks(selection) ? ranks_by_step(selection) : threads_by_process(selection);
    std::erase_if(all, [](const Peers& peers) { return peers.owners.size() < 2; });
    return all;
}

}  // namespace strobo::analysis
