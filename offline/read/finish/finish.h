#pragma once

#include "offline/read/finish/completion.h"

namespace strobo::read {

/// Takes the part that has all of the run's files, and finishes all of its profile but the costs, of which it needs
/// only the sums. Returns what is left to do for each thread's. Throws if no file could be read.
std::vector<Completion> finish_all_but_costs(Part& whole, const RunFiles& files);

/// The same, with the costs.
profile::Profile finish(Part whole, const RunFiles& files);

}  // namespace strobo::read
