#include "offline/analysis/last_places.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "offline/analysis/labels.h"

namespace strobo::analysis {
namespace {

std::optional<profile::NodeId> innermost_own_node(const profile::Profile& profile, profile::NodeId node) {
    for (; node >= profile::Node::kFirst; node = profile.nodes[node].parent) {
        if (profile.function_at(node).kind == profile::CodeKind::own) return node;
    }
    return std::nullopt;
}

bool is_interpreted(const profile::Profile& profile, profile::NodeId node) {
    while (node >= profile::Node::kFirst && profile.function_at(node).kind != profile::CodeKind::interpreter)
        node = profile.nodes[node].parent;
    return node >= profile::Node::kFirst;
}

/// Lines and addresses are left out, so that the groups are the same in every view.
std::vector<profile::FunctionId> functions_down_to(const profile::Profile& profile, profile::NodeId node) {
    std::vector<profile::FunctionId> functions;
    for (; node >= profile::Node::kFirst; node = profile.nodes[node].parent)
        functions.push_back(profile.frame_at(node).function);
    return functions;
}

std::string label_of_threads(const profile::Profile& profile, const std::vector<uint32_t>& threads) {
    std::set<uint32_t> ranks;
    size_t without_rank = 0;
    for (const uint32_t id : threads) {
        const auto rank = profile.processes[profile.threads[id].process].rank;
        if (rank) ranks.insert(*rank);
        without_rank += rank ? 0 : 1;
    }
    const auto is_main = [&](uint32_t id) { return profile.threads[id].main; };
    if (without_rank == 0) {
        const std::string of_ranks =
            (ranks.size() == 1 ? "rank " : "ranks ") + number_list({ranks.begin(), ranks.end()});
        if (threads.size() == ranks.size() && std::ranges::all_of(threads, is_main)) return of_ranks;
        if (threads.size() > 1) return counted(threads.size(), "thread") + " of " + of_ranks;
    }
    if (threads.size() > 1) return counted(threads.size(), "thread");
    const profile::Thread& thread = profile.threads[threads.front()];
    const profile::Process& process = profile.processes[thread.process];
    if (process.rank) return thread_label(profile, threads.front());
    const std::string label = thread.main ? "thread 0" : thread_label(profile, threads.front());
    if (profile.processes.size() == 1 || process.command.empty()) return label;
    return fmt::format("{} of {} (pid {})", label, program_label(process.command), process.pid);
}

profile::Process::Ending last_ending(const profile::Profile& profile) {
    const auto last = std::ranges::max_element(profile.processes, {}, &profile::Process::end);
    return last != profile.processes.end() ? last->ending : profile::Process::Ending::exited;
}

using Rank = std::pair<std::optional<uint32_t>, std::optional<uint32_t>>;  ///< With its step.

/// Those whose MPI programs were all seen to exit.
std::set<Rank> ranks_that_left_mpi(const profile::Profile& profile) {
    std::set<Rank> exited, unfinished;
    for (const profile::Thread& thread : profile.threads) {
        const profile::Process& process = profile.processes[thread.process];
        if (std::ranges::count(thread.costs, profile::kMpi, &profile::Cost::activity) > 0)
            (process.ending == profile::Process::Ending::killed_or_running ? unfinished : exited)
                .emplace(process.step, process.rank);
    }
    std::erase_if(exited, [&](const Rank& rank) { return unfinished.contains(rank); });
    return exited;
}

/// Whether the run's first process, or each rank's if it starts with ranks, was seen to exit.
bool first_processes_exited(const profile::Profile& profile) {
    std::map<std::pair<std::string_view, int>, const profile::Process*> last_images;
    std::map<Rank, const profile::Process*> first_of_ranks;
    for (const profile::Process& process : profile.processes) {
        const auto*& last = last_images[{process.host, process.pid}];
        if (last == nullptr || process.start > last->start) last = &process;
        const auto*& first = first_of_ranks[{process.step, process.rank}];
        if (first == nullptr || process.start < first->start) first = &process;
    }
    const auto exited = [&](const profile::Process* first) {
        return last_images[{first->host, first->pid}]->ending == profile::Process::Ending::exited;
    };
    const auto earliest = std::ranges::min_element(profile.processes, {}, &profile::Process::start);
    if (earliest != profile.processes.end() && !earliest->rank) return exited(&*earliest);
    return std::ranges::all_of(first_of_ranks,
                               [&](const auto& entry) { return !entry.second->rank || exited(entry.second); });
}

}  // namespace

std::vector<ThreadsAtPlace> last_places(const Selection& selection) {
    const profile::Profile& profile = selection.profile();
    std::map<std::pair<bool, std::vector<profile::FunctionId>>, ThreadsAtPlace> groups;
    for (const uint32_t id : selection.threads()) {
        const profile::Thread& thread = profile.threads[id];
        if (!thread.last_place) continue;
        const auto [state, node, since] = *thread.last_place;
        const auto own = innermost_own_node(profile, node);
        if (thread.helper && profile.processes[thread.process].rank && !own && !is_interpreted(profile, node)) continue;
        const bool waiting = state != profile::LastPlace::State::sampled;
        ThreadsAtPlace& group = groups[{waiting, functions_down_to(profile, node)}];
        if (group.threads.empty())
            group = {.waiting = waiting, .node = node, .own_caller = own != node ? own : std::nullopt};
        group.since = std::max(group.since, profile.processes[thread.process].start + since);
        group.threads.push_back(id);
    }
    std::vector<ThreadsAtPlace> places;
    for (auto& [key, group] : groups) places.push_back(std::move(group));
    std::ranges::sort(
        places, {}, [](const ThreadsAtPlace& place) { return std::pair(place.threads.size(), place.threads.front()); });
    return places;
}

std::string last_place_sentence(const profile::Profile& profile, const ThreadsAtPlace& place) {
    std::string who = label_of_threads(profile, place.threads);
    who[0] = static_cast<char>(std::toupper(who[0]));
    const bool is_one = place.threads.size() == 1;
    std::string where = function_label(profile, profile.frame_at(place.node).function);
    if (place.own_caller)
        where += ", from " + function_label(profile, profile.frame_at(*place.own_caller).function) + ",";
    if (place.waiting)
        return fmt::format("{} {} waited in {} since {}", who, is_one ? "has" : "have", where,
                           seconds_label(place.since));
    return fmt::format("{} {} last seen in {} at {}", who, is_one ? "was" : "were", where, seconds_label(place.since));
}

bool may_have_hung(const Selection& selection) {
    constexpr double kShortestHang = 0.5, kSomeWork = 0.02;
    if (last_ending(selection.profile()) == profile::Process::Ending::killed_or_running) return true;
    const profile::Profile& profile = selection.profile();
    const std::set<Rank> finished_ranks = ranks_that_left_mpi(profile);
    std::map<uint32_t, double> first_waits;
    bool has_finished_work = false;
    for (const uint32_t id : selection.threads()) {
        const profile::Thread& thread = profile.threads[id];
        const profile::Process& process = profile.processes[thread.process];
        has_finished_work |= process.ending == profile::Process::Ending::exited && thread.cpu_seconds >= kSomeWork;
        if (!thread.last_place) continue;
        // A rank's monitor or pool is killed when its work is done.
        if (process.rank && finished_ranks.contains({process.step, process.rank})) continue;
        if (process.rank) return true;
        if (thread.last_place->state == profile::LastPlace::State::sampled) continue;
        double& first = first_waits.try_emplace(thread.process, INFINITY).first->second;
        first = std::min(first, process.start + thread.last_place->since);
    }
    // As under `timeout`, which does nothing but end a program.
    if (!has_finished_work && (first_waits.empty() || profile.run.seconds >= kShortestHang)) return true;
    return std::ranges::any_of(first_waits, [&](const auto& entry) {
        const auto& [process, since] = entry;
        double others_worked = 0;
        for (const profile::Thread& thread : profile.threads) {
            if (thread.process != process)
                others_worked = std::max(others_worked, std::min(thread.cpu_seconds, thread.end - since));
        }
        return profile.run.seconds - since - others_worked >= kShortestHang;
    });
}

bool length_is_lower_bound(const Selection& selection) {
    return last_ending(selection.profile()) != profile::Process::Ending::exited ||
           !first_processes_exited(selection.profile());
}

}  // namespace strobo::analysis
