#include "offline/diff/early_end.h"

#include <algorithm>
#include <csignal>
#include <numeric>

#include "offline/analysis/last_places.h"
#include "offline/analysis/lookup.h"

namespace strobo::diff {
namespace {

using profile::Process;

constexpr int kStatusOfTimeout = 124;

/// The last program that the run's first process ran.
const Process& first_process(const profile::Profile& profile) {
    const Process* first = &*std::ranges::min_element(profile.processes, {}, &Process::start);
    for (const Process& process : profile.processes) {
        if (process.pid == first->pid && process.host == first->host && process.start > first->start) first = &process;
    }
    return *first;
}

/// Shells and JVMs add 128 to the number of the signal that ends them.
bool tells_of_a_signal(int status) { return status > 128 && status <= 128 + 64 && status != 128 + SIGPIPE; }

struct Victim {
    bool was_busy = false;     ///< It had a notable part of the run's CPU time.
    bool was_at_work = false;  ///< A worker that has done its tasks is mostly killed while it waits for another.
    bool is_rank = false;
};

/// The processes that were killed, unless broken pipes explain them all.
std::vector<Victim> victims_of(const profile::Profile& profile) {
    constexpr double kNotable = 0.05;
    std::vector<double> seconds(profile.processes.size());
    std::vector<bool> at_work(profile.processes.size());
    for (const profile::Thread& thread : profile.threads) {
        seconds[thread.process] += thread.cpu_seconds;
        if (!thread.helper && thread.last_place && thread.last_place->state == profile::LastPlace::State::sampled)
            at_work[thread.process] = true;
    }
    const double all = std::accumulate(seconds.begin(), seconds.end(), 0.0);
    std::vector<Victim> victims;
    size_t broken_pipes = 0;
    for (size_t id = 0; id < seconds.size(); ++id) {
        const Process& process = profile.processes[id];
        broken_pipes += process.broken_pipes;
        // One that handled the signal leaves no last place.
        const bool handled_it = tells_of_a_signal(process.exit_status);
        if (process.was_killed || handled_it)
            victims.push_back({seconds[id] > kNotable * all, at_work[id] || handled_it, process.rank.has_value()});
    }
    return victims.size() > broken_pipes ? victims : std::vector<Victim>();
}

}  // namespace

int exit_status_of(const profile::Profile& profile) {
    return profile.processes.empty() ? 0 : first_process(profile).exit_status;
}

bool ended_early(const analysis::Selection& selection) {
    const profile::Profile& profile = selection.profile();
    const std::string& range = selection.filters().time_range;
    if (profile.processes.empty() || (!range.empty() && analysis::seconds_in(range).high <= profile.run.seconds))
        return false;
    const Process& first = first_process(profile);
    if (first.was_killed || first.exit_status == kStatusOfTimeout || tells_of_a_signal(first.exit_status)) return true;
    const bool has_timed_out = std::ranges::count(profile.processes, kStatusOfTimeout, &Process::exit_status) > 0;
    const bool may_have_hung = analysis::may_have_hung(selection);
    return std::ranges::any_of(victims_of(profile), [&](const Victim& victim) {
        const int signs = int{victim.was_busy} + int{victim.was_at_work} + int{has_timed_out};
        return first.exit_status != 0 || signs >= 2 || (victim.is_rank && may_have_hung);
    });
}

}  // namespace strobo::diff
