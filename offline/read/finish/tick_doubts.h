#pragma once

#include "offline/read/finish/completion.h"

namespace strobo::read {

/// Adds to the threads' `doubtful_seconds` what only the threads of a host together can show: that brief ones start in
/// step with the tick, or that one which may spin has run beside one that kept step. Also the time that
/// they take to wake. It follows the fitting of weights.
void add_doubts_of_hosts(profile::Profile& profile, std::span<const Completion> completions);

}  // namespace strobo::read
