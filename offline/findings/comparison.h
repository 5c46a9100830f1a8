#pragma once
// Compares the work of lanes that could have shared it evenly.

#include <functional>

#include "offline/findings/job.h"

namespace strobo::findings {

struct Group {
    std::vector<const Lane*> lanes;  ///< At least two.
    /// Whether they waited in MPI, at OpenMP's barriers, or in no way that is recorded.
    enum class Kind : uint8_t { ranks, team, pool } kind = Kind::ranks;
    double mean_idle = 0;  ///< No more than this can be saved.
    /// How much of a charge of work is compared. By default, all.
    std::function<double(const Lane&, const analysis::Charge&)> share = [](auto&, auto&) { return 1.0; };
    /// Or else the same work has other callers on each lane, so only the sums can be compared.
    bool share_their_paths = true;
};

/// Time by which some work held the group up.
struct Excess {
    double seconds = 0;
    SecondsByPath blame;
};

struct Comparison {
    const Lane* slowest = nullptr;
    double most = 0, mean = 0;  ///< Of the work.
    SecondsByPath all;          ///< The mean work.

    Excess alone;              ///< Code that only the slowest ran.
    double alone_for = 0;      ///< How long it ran that.
    Excess uneven;             ///< Code that all ran, but some for longer. I/O is in neither.
    bool takes_turns = false;  ///< Whether `uneven` has no one slowest lane.

    double explained_wait = 0, wait_by_turns = 0;  ///< As in Unevenness.
};

Comparison compare(const Job& job, const Group& group);

/// Stands for all I/O in a blame, since that has a rule of its own.
constexpr PathId kIoPath = UINT32_MAX;

/// Visits the lane's compared work, with each charge's path and its share of the tally.
template <class Visit>
void visit_compared(const Job& job, const Group& group, const Lane& lane, const Visit& visit) {
    job.visit_work(lane, [&](const analysis::Charge& charge) {
        const Stack& stack = job.stacks[charge.node];
        if (const double share = group.share(lane, charge); share > 0)
            visit(charge, stack.library == profile::CodeKind::io ? kIoPath : stack.path, charge.tally.scaled(share));
    });
}

/// Visits the lane's waits for the rest of the group.
template <class Visit>
void visit_waits(const Job& job, const Group& group, const Lane& lane, const Visit& visit) {
    for (const uint32_t thread : lane.threads) {
        for (const analysis::Charge& charge : job.selection.charges(thread, profile::kWallTime)) {
            const MpiCallKind call = job.stacks[charge.node].mpi_call;
            const bool waits = group.kind == Group::Kind::ranks
                                   ? call == MpiCallKind::transfer || call == MpiCallKind::barrier
                                   : job.profile.function_at(charge.node).marker == profile::Marker::openmp_barrier;
            if (waits) visit(charge);
        }
    }
}

/// Where the slowest lane changes from one slice of time to the next. Nothing unless the job `knows_times`.
Excess excess_by_turns(const Job& job, const Group& group);

}  // namespace strobo::findings
