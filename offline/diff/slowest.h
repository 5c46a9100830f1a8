#pragma once
// Time by the slowest rank or thread, which is what a parallel job waits for. docs/tasks/scaling.md has the method.

#include "offline/diff/change.h"
#include "offline/diff/groups.h"
#include "offline/diff/job_size.h"

namespace strobo::diff {

/// One group's self seconds in one run.
struct Slowest {
    /// Its work on the lane that has the most of it, and its waiting on the busiest main thread.
    Reading seconds;
    double waiting = 0;  ///< That part of `seconds`.
    /// The part of `waiting` that other lanes' work accounts for, and that is therefore counted in their rows too.
    double explained_waiting = 0;
    double io_waits = 0;                 ///< The part of `seconds` that is there only by SlowestTimes::adds_io_waits.
    double most_work = 0, all_work = 0;  ///< As sampled: on that lane, and on all of them.

    Slowest& operator+=(const Slowest& other);
};

struct SlowestTimes {
    std::vector<Slowest> groups;
    /// The elapsed time, or under a filter of costs, all that is selected on the lane that has the most.
    Reading job;
    bool job_is_elapsed = true;
    double queued_seconds = 0;  ///< For a CPU, on the lane that queued longest.
    /// Whether I/O counts off the CPU as well, although the clock is CPU time.
    bool adds_io_waits = false;
};

SlowestTimes slowest_times(const analysis::Selection& selection, const std::vector<Lane>& lanes, size_t workers,
                           const Groups& groups);

}  // namespace strobo::diff
