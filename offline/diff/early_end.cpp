#include "offline/diff/early_end.h"

#include <algorithm>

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
bool tells_of_a_kill(int status) { return status == kStatusOfTimeout || (status > 128 && status <= 128 + 64); }

/// A worker that has done its tasks is mostly killed while it waits for another.
bool busiest_was_killed_at_work(const profile::Profile& profile) {
    const auto busiest = std::ranges::max_element(profile.threads, {}, &profile::Thread::cpu_seconds);
    return busiest != profile.threads.end() && profile.processes[busiest->process].was_killed && busiest->last_place &&
           busiest->last_place->state == profile::LastPlace::State::sampled;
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
    if (first.was_killed || tells_of_a_kill(first.exit_status)) return true;
    if (std::ranges::none_of(profile.processes, &Process::was_killed)) return false;
    if (first.exit_status != 0 || std::ranges::count(profile.processes, kStatusOfTimeout, &Process::exit_status) > 0)
        return true;
    const auto is_killed_rank = [](const Process& process) { return process.was_killed && process.rank; };
    return (std::ranges::any_of(profile.processes, is_killed_rank) || busiest_was_killed_at_work(profile)) &&
           analysis::may_have_hung(selection);
}

}  // namespace strobo::diff
