#pragma once

#include <span>

#include "offline/profile/profile.h"

namespace strobo::analysis {

/// How many of these threads can run at once, on the CPUs that they are allowed.
size_t cpus_for(const profile::Profile& profile, std::span<const uint32_t> threads);

}  // namespace strobo::analysis
