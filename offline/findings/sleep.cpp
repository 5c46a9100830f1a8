// A job that asks to sleep while none of it works, as one does that polls for a lock or a file.

#include <fmt/core.h>
#include <algorithm>

#include "offline/analysis/last_places.h"
#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"

namespace strobo::findings {

std::optional<Finding> sleeping(const Job& job) {
    // A process may be polling for another, and one that has not ended may have nothing left to do.
    if (job.crews().size() != 1 || !job.is_whole() || analysis::length_is_lower_bound(job.selection))
        return std::nullopt;
    const std::vector<Lane>& lanes = job.crews().front().lanes;
    const Lane& sleeper = *std::ranges::max_element(lanes, {}, [&](const Lane& lane) {
        return job.profile.threads[lane.threads.front()].main ? lane.in_pauses : 0;
    });
    // It may be sleeping until the others are done. Where they wait for it, that is serial code or imbalance.
    double others_busy = 0;
    double ranks_awake = 0;
    for (const Lane& lane : lanes) {
        const double busy = lane.on_cpu.value + lane.queued + lane.blocked_in_io;
        const double waits = std::max(lane.mpi.value - lane.mpi_start_and_end, lane.at_barriers + lane.at_locks);
        if (&lane == &sleeper) continue;
        if (lane.rank && job.profile.threads[lane.threads.front()].main) {
            // Ranks that sleep at other times wait for each other.
            ranks_awake = std::max({ranks_awake, sleeper.in_pauses - lane.in_pauses, waits});
        } else {
            others_busy += std::max(busy, waits);
        }
    }
    const double saving = sleeper.in_pauses - others_busy - ranks_awake - sleeper.maybe_suspended_in_calls;
    if (!job.profile.threads[sleeper.threads.front()].main || !job.is_worth(saving, kLeastSleepShare))
        return std::nullopt;

    CostlyCode pauses{.seconds = sleeper.in_pauses};
    for (const analysis::Charge& charge : job.selection.charges(sleeper.threads.front(), profile::kOffCpuTime)) {
        if (job.stacks[charge.node].is_pause) pauses.by_node[charge.node] += charge.tally.value;
    }
    if (pauses.by_node.empty()) return std::nullopt;
    const std::vector<Place> callers = pauses.callers(job);
    return Finding{
        "sleep", saving, first_of(callers),
        fmt::format("{} asleep in {}{}.", pauses.seconds_label(), pauses.main_entry(job), from_callers(callers)),
        kAdviceOnSleep};
}

}  // namespace strobo::findings
