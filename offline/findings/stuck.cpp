// A job in which every thread waits for another, or for input that does not come.

#include <algorithm>

#include "offline/analysis/last_places.h"
#include "offline/findings/rules.h"

namespace strobo::findings {
namespace {

using analysis::ThreadsAtPlace;
using profile::holds_any;

bool waits_for_an_end(const profile::Function& function) {
    return holds_any(function.name, {"pthread_join", "thrd_join"}) || waits_for_a_child(function);
}

/// As `timeout` and some shells do while their children run.
bool only_awaits_signals(const profile::Profile& profile, const profile::Thread& thread) {
    return holds_any(profile.function_at(thread.last_place->node).name, {"sigsuspend"}) &&
           std::ranges::count(profile.threads, thread.process, &profile::Thread::process) == 1;
}

/// Only another thread or process can end such a wait, since it has no time limit.
bool waits_for_a_peer(const profile::Function& function) {
    if (function.marker == profile::Marker::mpi_call) return !function.name.starts_with("MPI_File");
    return function.kind == profile::CodeKind::openmp || waits_for_an_end(function) ||
           holds_any(function.name, {"sem_wait", "cond_wait", "cnd_wait", "mutex_lock", "barrier_wait", "rwlock_"});
}

/// Between one thread's going to sleep and the next one's waking, both are in their waits. A kill can fall there.
bool hands_over_seldom(const profile::Profile& profile, const profile::Thread& thread) {
    constexpr double kMostInASecond = 500;
    constexpr double kAsItStarts = 200;
    const auto metric = std::ranges::find(profile.metrics, "context-switches", &profile::Metric::name);
    if (metric == profile.metrics.end()) return false;
    const double switches = thread.total(static_cast<profile::MetricId>(metric - profile.metrics.begin())).value_or(0);
    return switches <= kAsItStarts + kMostInASecond * (thread.end - thread.start);
}

/// Ranks that spin on a shared CPU can take a whole turn for each message, and no sample may see them pass one on.
bool spin_on_shared_cpus(const profile::Profile& profile, const std::vector<ThreadsAtPlace>& places) {
    constexpr double kMuchQueuing = 0.25;
    return std::ranges::all_of(places, [&](const ThreadsAtPlace& place) {
        const profile::Thread& thread = profile.threads[place.threads.front()];
        return thread.last_place->state == profile::LastPlace::State::spinning &&
               thread.queued_seconds > kMuchQueuing * (thread.end - thread.start);
    });
}

bool are_in_one_collective_call(const profile::Profile& profile, const std::vector<ThreadsAtPlace>& places) {
    return places.size() == 1 && holds_any(profile.function_at(places.front().node).name,
                                           {"_Barrier", "_Bcast", "_All", "_Reduce", "_Gather", "_Scatter"});
}

/// A thread that spins is seen until it is killed, and its launcher can outlive that by seconds.
double seconds_after_spinning(const profile::Profile& profile, const std::vector<ThreadsAtPlace>& places) {
    std::optional<double> end;
    for (const ThreadsAtPlace& place : places) {
        for (const uint32_t id : place.threads) {
            const profile::Thread& thread = profile.threads[id];
            if (thread.last_place->state == profile::LastPlace::State::spinning)
                end = std::max(end.value_or(0), thread.end);
        }
    }
    return end ? profile.run.seconds - *end : 0;
}

/// `since` is when the last of them began to wait.
bool nothing_else_can_act(const Job& job, double since, bool is_in_mpi, bool has_lasted) {
    constexpr double kOnlyWaited = 0.05;
    const profile::Profile& profile = job.profile;
    return std::ranges::all_of(job.selection.threads(), [&](uint32_t id) {
        const profile::Thread& thread = profile.threads[id];
        if (profile.processes[thread.process].ending != profile::Process::Ending::killed_or_running)
            return thread.end <= since || thread.cpu_seconds < kOnlyWaited;
        if (!thread.last_place)
            return thread.end < profile.processes[thread.process].end || (is_in_mpi && thread.helper);
        // MPI's own threads poll for ever.
        if ((is_in_mpi && thread.helper) || only_awaits_signals(profile, thread)) return true;
        return thread.last_place->state != profile::LastPlace::State::sampled &&
               (thread.last_place->state == profile::LastPlace::State::parked ||
                waits_for_a_peer(profile.function_at(thread.last_place->node)) || job.hangs_in_io(id)) &&
               (has_lasted || hands_over_seldom(profile, thread));
    });
}

}  // namespace

std::optional<Finding> stuck(const Job& job) {
    const profile::Profile& profile = job.profile;
    std::vector<ThreadsAtPlace> places = analysis::last_places(job.selection);
    if (places.empty() || !job.is_whole() || !job.selection.filters().time_range.empty() ||
        !profile.run.missing_ranks.empty())
        return std::nullopt;
    const double since = std::ranges::max(places, {}, &ThreadsAtPlace::since).since;
    std::erase_if(places, [&](const ThreadsAtPlace& place) {
        const profile::Function& function = profile.function_at(place.node);
        return waits_for_an_end(function) || function.marker == profile::Marker::openmp_idle ||
               only_awaits_signals(profile, profile.threads[place.threads.front()]);
    });
    const bool is_in_mpi = std::ranges::any_of(places, [&](const ThreadsAtPlace& place) {
        return profile.function_at(place.node).marker == profile::Marker::mpi_call;
    });
    // All ranks can rightly be inside one long call.
    const bool has_lasted = job.has_lasted_since(since + seconds_after_spinning(profile, places));
    if (places.empty() || (is_in_mpi && !has_lasted) || !nothing_else_can_act(job, since, is_in_mpi, has_lasted))
        return std::nullopt;

    const bool may_be_slow = is_in_mpi && spin_on_shared_cpus(profile, places);
    if (may_be_slow && are_in_one_collective_call(profile, places) && profile.run.seconds - since < kSurelyAHang)
        return std::nullopt;

    // The others are waiting for a thread that hangs in I/O.
    const auto in_io =
        std::ranges::find_if(places, [&](auto& place) { return job.hangs_in_io(place.threads.front()); });
    const ThreadsAtPlace& odd = in_io != places.end() ? *in_io : places.front();
    Finding finding{.cause = "stuck",
                    .text = analysis::last_place_sentence(profile, odd) + ", and no other thread is working.",
                    .scope = {odd.threads, is_in_mpi, odd.since}};
    if (odd.own_caller) finding.place = Place::of_call(profile, *odd.own_caller);
    if (in_io != places.end()) {
        finding.advice = job.stacks[odd.node].reads_text
                             ? "Check where its input comes from: without an input file, it may be reading stdin."
                             : "Check that the file system, or the other end of the pipe or socket, still answers.";
    } else if (is_in_mpi) {
        if (may_be_slow) finding.text += " The ranks share CPUs, where very slow progress looks the same.";
        finding.advice = "Check that each send has its receive, and that all ranks make the same collective calls.";
    } else {
        finding.advice = "Find what should end that wait, and check that all threads take their locks in one order.";
    }
    return finding;
}

}  // namespace strobo::findings
