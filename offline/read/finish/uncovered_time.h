#pragma once

#include "offline/profile/profile.h"

namespace strobo::read {

/// Adds the costs of time that the kernel measured and no sample or wait stands for, so that each thread's costs add up
/// to its life. Also compacts the costs, and marks the helper threads.
void add_uncovered_time(profile::Profile& profile);

}  // namespace strobo::read
