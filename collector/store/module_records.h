#pragma once
// Modules enter the profile as samples first meet them. All of it is signal-safe.

#include "collector/store/kept_binaries.h"
#include "collector/store/pending_blobs.h"
#include "collector/unwind/image.h"

namespace strobo::collector {

/// The module's id, which every thread agrees on; 0 if it can't be recorded. It touches no file system, and leaves the
/// rest to the writer. It needs a stack of the collector's.
uint32_t record_module(const Image& image) noexcept;
/// For frames that a forked child has from its parent, whose modules it may not have met itself.
void record_modules_of(std::span<const format::Frame> frames) noexcept;

/// For whoever holds the writer's role. False if `pending` ran out of room.
bool store_module_records(const FileAccess& access, PendingBlobs& pending) noexcept;
/// Likewise. False if some are left, because `go_on` said to stop.
bool keep_met_binaries(const FileAccess& access, PendingBlobs& pending, GoOn go_on) noexcept;

/// In a forked child, which has recorded none yet. Ids stay as they are.
void forget_module_records() noexcept;

}  // namespace strobo::collector
