#pragma once

#include "collector/store/profile_file.h"

namespace strobo::collector {

/// Copies what is new in the process's perf-PID.map into the profile, if any generated code was sampled.
/// Signal-safe, in an errand.
void store_jit_map(BlobWriter& writer) noexcept;
/// In a forked child.
void forget_jit_map() noexcept;

}  // namespace strobo::collector
