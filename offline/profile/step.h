#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace strobo::profile {

/// One launch of ranks. A script can make several in one run, and ranks are compared only within one.
struct Step {
    std::optional<uint32_t> job_size;
    std::vector<uint32_t> missing_ranks;  ///< Those that should have been profiled and left nothing.
    std::vector<std::string> command;     ///< That of the first process of its lowest rank.
    std::string launcher;
    double start = 0, end = 0;  ///< Seconds since the run's start.
    bool spawned = false;       ///< By MPI_Comm_spawn.
};

}  // namespace strobo::profile
