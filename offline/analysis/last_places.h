#pragma once
// Where the threads of a killed or running job last were, grouped by stack so that the odd one stands out.

#include "offline/analysis/selection.h"

namespace strobo::analysis {

struct ThreadsAtPlace {
    bool waiting = false;
    profile::NodeId node = 0;
    /// In seconds since the run's start: when the last of them began to wait, or was last seen.
    double since = 0;
    std::vector<uint32_t> threads;
    std::optional<profile::NodeId> own_caller;  ///< The innermost frame in the user's code, if it is not `node`.
};

/// The smallest group comes first. The threads that MPI libraries start, and that only ever sleep, are left out.
std::vector<ThreadsAtPlace> last_places(const Selection& selection);

/// "Ranks 0-2 have waited in MPI_Recv, from exchange, since 0.30 s"
std::string last_place_sentence(const profile::Profile& profile, const ThreadsAtPlace& place);

/// False for a job that ended by itself, and only killed processes that were waiting for the work of its others.
bool may_have_hung(const Selection& selection);

/// Whether the run may end with a process that was not seen to.
bool length_is_lower_bound(const Selection& selection);

}  // namespace strobo::analysis
