// A job that asks to sleep while none of it works, as one does that polls for a lock or a file.

#include <fmt/core.h>
#include <algorithm>

#include "offline/analysis/last_places.h"
#include "offline/findings/costly_code.h"
#include "offline/findings/rules.h"

namespace strobo::findings {
namespace {

/// A process may be polling for another. One that only launches it, or waits for it, takes nothing from the saving.
double seconds_that_other_crews_need(const Job& job, const Crew& crew, const Lane& sleeper) {
    double seconds = 0;
    for (const Crew& other : job.crews()) {
        if (&other == &crew) continue;
        for (const Lane& lane : other.lanes) {
            const double needed =
                lane.on_cpu.value + lane.queued + lane.blocked_in_io - lane.blocked_on_pipes + lane.in_pauses;
            seconds += std::min(needed, seconds_together(job.profile, lane, sleeper));
        }
    }
    return seconds;
}

}  // namespace

std::optional<Finding> sleeping(const Job& job) {
    // A job that has not ended may have nothing left to do.
    if (job.crews().empty() || job.has_unseen_work() || !job.is_whole() ||
        analysis::length_is_lower_bound(job.selection))
        return std::nullopt;
    const auto sleeper_in = [&](const Crew& crew) -> const Lane& {
        return *std::ranges::max_element(crew.lanes, {}, [&](const Lane& lane) {
            return job.profile.threads[lane.threads.front()].main ? lane.in_pauses : 0;
        });
    };
    const Crew& crew =
        *std::ranges::max_element(job.crews(), {}, [&](const Crew& one) { return sleeper_in(one).in_pauses; });
    const Lane& sleeper = sleeper_in(crew);
    // It may be sleeping until the others are done. Where they wait for it, that is serial code or imbalance.
    double others_busy = seconds_that_other_crews_need(job, crew, sleeper);
    double ranks_awake = 0;
    for (const Lane& lane : crew.lanes) {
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
