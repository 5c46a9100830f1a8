#pragma once

#include "offline/profile/profile.h"

namespace strobo::archive {

/// Removes each process that has a lost thread, and lists its rank as missing. Without their costs such processes would
/// seem to have been idle. Returns how many there were.
size_t remove_lost_processes(profile::Profile& profile, const std::vector<bool>& lost_threads);

}  // namespace strobo::archive
