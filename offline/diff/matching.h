#pragma once
// Finds the same function, module or kind in several runs.

#include "offline/diff/run_costs.h"

namespace strobo::diff {

struct Matches {
    std::vector<GroupName> rows;
    std::vector<std::vector<size_t>> row_numbers;  ///< By run, and then by the run's functions.
    /// By run, and then by row, with a last one for the job, whose `waiting` is for a CPU.
    std::vector<std::vector<Slowest>> slowest;
    std::vector<bool> has_rows_in_doubt;  ///< By run: whether much of its time is unattributed.
    std::set<std::string> joined_rows;    ///< The names of those that are sums over several functions of a run.
};

/// Throws if --function has chosen different functions in different builds.
Matches match(const Runs& runs);

/// Throws if some of the runs measured wall time and some CPU time.
void require_one_clock(const Runs& runs);

/// Each run's, after its label.
std::vector<std::string> warnings_of(const Runs& runs);

}  // namespace strobo::diff
