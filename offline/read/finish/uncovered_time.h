#pragma once

#include "offline/read/finish/completion.h"

namespace strobo::read {

/// Finds the time that the kernel measured and no sample or wait stands for, so that each thread's costs will add up to
/// its life. Also marks the helper threads.
void find_uncovered_time(profile::Profile& profile, std::span<Completion> completions);

}  // namespace strobo::read
