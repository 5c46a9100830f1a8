#pragma once
// Plain threads and processes may have different tasks, and nothing says whom they wait for. So they are compared only
// if they started together, and each has most of its work in the same function of the user's.

#include "offline/findings/comparison.h"

namespace strobo::findings {

std::optional<Group> pool_of_threads(const Job& job, const Crew& crew);

struct ProcessPool {
    Group group;
    size_t slowest_crew;  ///< Indexes the job's.
};
/// Processes that are no ranks, and that are copies of one program, as the workers of Python's multiprocessing are.
std::vector<ProcessPool> pools_of_processes(const Job& job);

}  // namespace strobo::findings
