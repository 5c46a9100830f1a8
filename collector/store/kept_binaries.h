#pragma once
// The profile keeps the user's own binaries, so that a rebuild does not take its names away. Whichever process meets
// a binary first copies it. All of it is signal-safe, for whoever holds the writer's role.

#include "collector/store/met_module.h"
#include "collector/store/pending_blobs.h"

namespace strobo::collector {

/// Called between the steps of a long job, which is given up if it returns false.
using GoOn = bool (*)(const FileAccess& access) noexcept;

/// The bytes of the largest file that is copied. A reflink costs nothing and has no limit, but 0 keeps nothing at all.
inline constinit uint64_t keep_limit = 0;

/// `file` is the module's, if that could be opened. The system's files are not kept. False if it was given up.
bool keep_binary(const FileAccess& access, const MetModule& module, const File& file, PendingBlobs& pending,
                 GoOn go_on) noexcept;

}  // namespace strobo::collector
