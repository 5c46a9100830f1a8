#pragma once

#include "collector/system/contexts.h"
#include "runtime/safe/format/message.h"

namespace strobo::collector {

/// These add the fields of format::ProcessField that say which CPUs and how much memory the job has, and how it was
/// told to use them.
void encode_host(const FileAccess& access, format::Message& message) noexcept;
void encode_variables(char** environment, format::Message& message) noexcept;

}  // namespace strobo::collector
