#include "offline/findings/pools.h"

#include <algorithm>
#include <map>

#include "offline/analysis/slices.h"
#include "offline/findings/stacks.h"

namespace strobo::findings {
namespace {

/// A lane with less than this share of the busiest one's work is no member.
constexpr double kMemberShare = 0.05;

double work_of(const Lane* lane) { return lane->work.value - lane->blocked_on_pipes; }

/// A worker waits for its next task on a pipe or a lock. Any other wait, as in a sleep or for a child, is in a task.
double seconds_waiting_in_tasks(const Job& job, const Lane& lane) {
    double seconds = 0;
    for (const uint32_t thread : lane.threads) {
        for (const analysis::Charge& charge : job.selection.charges(thread, profile::kOffCpuTime)) {
            const profile::Function& call = job.profile.function_at(charge.node);
            if (profile::naps_or_polls(call) || waits_for_a_child(call)) seconds += charge.tally.value;
        }
    }
    return seconds;
}

/// A worker may be reading the output of a program that it has started.
double cpu_seconds_of_processes_begun_in(const Job& job, double from, double to) {
    double seconds = 0;
    for (const profile::Thread& thread : job.profile.threads) {
        const double start = job.profile.processes[thread.process].start;
        if (start > from && start < to) seconds += thread.cpu_seconds;
    }
    return seconds;
}

/// Members that take their work from a queue, or that are cut short, get less done the longer they wait for a CPU.
/// Others do less because their tasks wait.
bool waiting_explains_shortfall(const Job& job, const std::vector<const Lane*>& lanes, double last_start) {
    constexpr double kNearlyAll = 0.75, kNotable = 0.25;
    const Lane* busiest = std::ranges::max(lanes, {}, work_of);
    const double busiest_waited = seconds_waiting_in_tasks(job, *busiest);
    double shortfall = 0;
    double queued = 0;
    double in_tasks =
        cpu_seconds_of_processes_begun_in(job, last_start, job.profile.threads[busiest->threads.back()].end);
    for (const Lane* lane : lanes) {
        shortfall += work_of(busiest) - work_of(lane);
        queued += std::clamp(lane->queued - busiest->queued, 0.0, work_of(busiest) - work_of(lane));
        in_tasks += std::max(seconds_waiting_in_tasks(job, *lane) - busiest_waited, 0.0);
    }
    return queued >= kNearlyAll * shortfall || in_tasks >= kNotable * shortfall;
}

/// Go's threads have no work of their own, so none of them waits for another.
bool runs_goroutines(const Job& job, const Lane& lane) {
    bool does = false;
    job.visit_work(lane, [&](const analysis::Charge& charge) {
        for (auto node = charge.node; !does && node >= profile::Node::kFirst; node = job.profile.nodes[node].parent)
            does = profile::holds_any(job.profile.function_at(node).name, {"runtime.goexit", "runtime.asmcgocall"});
    });
    return does;
}

/// A runtime can move one task from thread to thread, which leaves them uneven though none waits for another.
bool worked_side_by_side(const Job& job, const std::vector<const Lane*>& lanes) {
    std::map<uint16_t, double> by_slice;
    double all = 0;
    double most = 0;
    for (const Lane* lane : lanes) {
        all += work_of(lane);
        most = std::max(most, work_of(lane));
        for (const uint32_t thread : lane->threads) {
            for (const analysis::Charge& charge : job.selection.charges(thread, profile::kWallTime)) {
                const profile::Activity& activity = job.profile.activities[charge.activity];
                if (charge.tally.samples > 0 || activity.role == profile::Activity::Role::queuing)
                    by_slice[charge.slice] += charge.tally.value;
            }
        }
    }
    double together = 0;
    for (const auto& [slice, seconds] : by_slice) {
        const double width = analysis::seconds_at_slice(slice + 1U) - analysis::seconds_at_slice(slice);
        together += std::max(seconds - width, 0.0);
    }
    return together >= (all - most) / 2;
}

/// The function of the user's that has most of the lane's work.
std::optional<profile::FunctionId> task_of(const Job& job, const Lane& lane) {
    std::unordered_map<profile::FunctionId, double> seconds;
    job.visit_work(lane, [&](const analysis::Charge& charge) {
        if (const auto own = job.stacks[charge.node].own; own && !job.waits_on_pipe(charge))
            seconds[job.selection.function_of(own)] += charge.tally.value;
    });
    const auto top = std::ranges::max_element(seconds, {}, [](const auto& entry) { return entry.second; });
    return top != seconds.end() && top->second >= work_of(&lane) / 2 ? std::optional(top->first) : std::nullopt;
}

std::optional<Group> pool_of(const Job& job, std::vector<const Lane*> lanes) {
    constexpr double kTogether = 0.1;
    if (lanes.size() < 2) return std::nullopt;
    const Lane* busiest = std::ranges::max(lanes, {}, work_of);
    if (runs_goroutines(job, *busiest)) return std::nullopt;
    const double most = work_of(busiest);
    // One of them may have done a part of its work before there was anyone to share it with.
    const auto start_of = [&](const Lane* lane) { return job.profile.threads[lane->threads.front()].start; };
    const auto [first, last] = std::ranges::minmax(lanes, {}, start_of);
    if (start_of(last) - start_of(first) > kTogether * most || waiting_explains_shortfall(job, lanes, start_of(last)))
        return std::nullopt;
    return Group{std::move(lanes), Group::Kind::pool, most,
                 [&job](const Lane&, const analysis::Charge& charge) { return job.waits_on_pipe(charge) ? 0.0 : 1.0; }};
}

/// multiprocessing tells each worker that it spawns of its own pipe.
std::vector<std::string> shared_part_of(const std::vector<std::string>& command) {
    const bool is_spawned = !command.empty() && command.back() == "--multiprocessing-fork";
    return is_spawned ? std::vector{command.back()} : command;
}

}  // namespace

std::optional<Group> pool_of_threads(const Job& job, const Crew& crew) {
    double most = 0;
    for (const Lane& lane : crew.lanes) most = std::max(most, work_of(&lane));
    std::vector<const Lane*> lanes;
    std::optional<profile::FunctionId> task;
    for (const Lane& lane : crew.lanes) {
        if (work_of(&lane) <= kMemberShare * most) continue;
        const auto own_task = task_of(job, lane);
        if (!own_task || task.value_or(*own_task) != own_task) return std::nullopt;
        task = own_task;
        if (!job.profile.threads[lane.threads.front()].main || lanes.empty()) lanes.push_back(&lane);
    }
    std::optional<Group> pool = pool_of(job, std::move(lanes));
    if (pool) pool->share_their_paths = !job.profile.threads[pool->lanes.front()->threads.front()].main;
    return pool && worked_side_by_side(job, pool->lanes) ? pool : std::nullopt;
}

std::vector<ProcessPool> pools_of_processes(const Job& job) {
    std::map<std::pair<std::string, std::vector<std::string>>, std::map<const Lane*, size_t>> copies;
    for (size_t index = 0; index < job.crews().size(); ++index) {
        const Crew& crew = job.crews()[index];
        if (crew.ranks > 0 || crew.lanes.empty()) continue;
        const Lane& busiest = *std::ranges::max_element(crew.lanes, {}, [](auto& lane) { return work_of(&lane); });
        const profile::Process& process = job.profile.processes[busiest.process];
        if (work_of(&busiest) > 0) copies[{process.host, shared_part_of(process.command)}][&busiest] = index;
    }
    std::vector<ProcessPool> pools;
    for (const auto& [program, crews] : copies) {
        std::vector<const Lane*> lanes;
        for (const auto& [lane, crew] : crews) lanes.push_back(lane);
        std::ranges::sort(lanes, {}, &Lane::process);
        const Lane* slowest = std::ranges::max(lanes, {}, work_of);
        const auto task = lanes.size() > 1 && work_of(slowest) >= kLeastSeconds ? task_of(job, *slowest) : std::nullopt;
        if (!task) continue;
        // The one that hands out the work has another task.
        std::erase_if(lanes, [&](const Lane* lane) {
            return work_of(lane) <= kMemberShare * work_of(slowest) || task_of(job, *lane) != task;
        });
        if (auto pool = pool_of(job, std::move(lanes))) pools.push_back({std::move(*pool), crews.at(slowest)});
    }
    return pools;
}

}  // namespace strobo::findings
