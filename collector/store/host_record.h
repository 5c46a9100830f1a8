#pragma once

#include "collector/system/contexts.h"
#include "runtime/safe/format/message.h"

namespace strobo::collector {

/// Adds the fields of format::ProcessField that say which CPUs the job has, and how it was told to use them.
void encode_host(const FileAccess& access, char** environment, format::Message& message) noexcept;

}  // namespace strobo::collector
