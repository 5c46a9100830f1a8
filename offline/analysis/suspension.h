#pragma once
// The kernel doesn't tell a process that Ctrl-Z or a scheduler has suspended it. A thread that was computing then seems
// to have slept in no known call, and one that was waiting seems to have waited for it.

#include <span>

#include "offline/profile/profile.h"

namespace strobo::analysis {

/// Of `threads`, which ran side by side: the longest sleep in no known call, if all the others slept about as long.
/// Otherwise 0.
double seconds_maybe_suspended(const profile::Profile& profile, std::span<const uint32_t> threads);

}  // namespace strobo::analysis
