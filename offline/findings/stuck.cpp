// A job in which every thread waits for another.

#include <algorithm>

#include "offline/analysis/last_places.h"
#include "offline/findings/rules.h"

namespace strobo::findings {
namespace {

using analysis::ThreadsAtPlace;

bool name_has_any(const profile::Function& function, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](auto part) { return function.name.find(part) != std::string::npos; });
}

bool waits_for_an_end(const profile::Function& function) {
    return name_has_any(function, {"pthread_join", "thrd_join", "waitpid", "waitid", "wait3", "wait4"});
}

/// Only another thread or process can end such a wait, since it has no time limit.
bool waits_for_a_peer(const profile::Function& function) {
    if (function.marker == profile::Marker::mpi_call) return !function.name.starts_with("MPI_File");
    return function.kind == profile::CodeKind::openmp || waits_for_an_end(function) ||
           name_has_any(function, {"sem_wait", "cond_wait", "cnd_wait", "mutex_lock", "barrier_wait", "rwlock_"});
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
        if (is_in_mpi && thread.helper) return true;
        return thread.last_place->state != profile::LastPlace::State::sampled &&
               waits_for_a_peer(profile.function_at(thread.last_place->node)) &&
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
        return waits_for_an_end(function) || function.marker == profile::Marker::openmp_idle;
    });
    const bool is_in_mpi = std::ranges::any_of(places, [&](const ThreadsAtPlace& place) {
        return profile.function_at(place.node).marker == profile::Marker::mpi_call;
    });
    // All ranks can rightly be inside one long call.
    const bool has_lasted =
        profile.run.seconds - since >= std::clamp(kLeastShare * profile.run.seconds, kShortestHang, kSurelyAHang);
    if (places.empty() || (is_in_mpi && !has_lasted) || !nothing_else_can_act(job, since, is_in_mpi, has_lasted))
        return std::nullopt;

    const ThreadsAtPlace& odd = places.front();
    Finding finding{.cause = "stuck",
                    .text = analysis::last_place_sentence(profile, odd) + ", and no other thread is working."};
    if (odd.own_caller) finding.place = Place::of_call(profile, *odd.own_caller);
    finding.advice = is_in_mpi
                         ? "Check that each send has its receive, and that all ranks make the same collective calls."
                         : "Find what should end that wait, and check that all threads take their locks in one order.";
    return finding;
}

}  // namespace strobo::findings
