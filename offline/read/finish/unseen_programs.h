#pragma once
// Programs that ran as part of the job without the collector in them. Each of these adds to the run's losses.

#include "offline/read/part.h"

namespace strobo::read {

/// Those that a profiled process replaced itself with.
void name_unseen_programs(std::span<const Image> images, profile::Run& run);

/// All others, by the CPU time that the kernel has charged to the children of the processes that opened the run. It
/// needs each process's `cpu_seconds`.
void tell_of_unseen_children(std::span<const Image> images, profile::Profile& profile);

}  // namespace strobo::read
