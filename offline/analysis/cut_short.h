#pragma once
// A job that is cut short has no set amount of work. A rank or thread that queued longer for a CPU has then got less
// done, and not been given less.

#include "offline/analysis/extremes.h"
#include "offline/profile/profile.h"

namespace strobo::analysis {

/// Whether the thread's process was killed, or is still running.
bool is_cut_short(const profile::Profile& profile, uint32_t thread);

/// Evens out the differences in `work` that the seconds in `queued` explain, and keeps its mean.
void even_out_queuing(std::span<Measurement> work, std::span<const double> queued);

}  // namespace strobo::analysis
