#pragma once

#include "collector/store/pending_blobs.h"

namespace strobo::collector {

/// Copies what is new in the process's perf-PID.map into the profile, if any generated code was sampled.
/// Signal-safe, for whoever holds the writer's role. False if `pending` ran out of room.
bool store_jit_map(const FileAccess& access, PendingBlobs& pending) noexcept;
/// In a forked child.
void forget_jit_map() noexcept;

}  // namespace strobo::collector
