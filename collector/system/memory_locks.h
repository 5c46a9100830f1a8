#pragma once

#include "collector/system/contexts.h"

namespace strobo::collector {

/// Does what mlockall does, but leaves the collector's memory out: the kernel would count all of it against the
/// program's limit, and make it resident. Returns 0 or -errno.
long lock_program_memory(const FileAccess& access, int flags) noexcept;

}  // namespace strobo::collector
