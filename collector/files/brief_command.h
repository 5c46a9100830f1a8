#pragma once
// A process's first walk of a stack costs it half as much as a run of `cat` does, and a script can have thousands of
// those. So the system's own programs count their calls without stacks until they have lasted a while. Signal-safe.

#include <sys/auxv.h>

#include <string_view>

#include "collector/system/this_process.h"

namespace strobo::collector {

inline constinit std::atomic<bool> may_be_brief_command{false};
inline constinit bool is_system_program = false;

/// As the collector starts.
inline void look_at_program_path() noexcept {
    const auto* started_as = pointer_to<const char>(getauxval(AT_EXECFN));
    const std::string_view path = started_as != nullptr ? started_as : "";
    may_be_brief_command = is_system_program = path.starts_with("/usr/bin/") || path.starts_with("/bin/");
}

inline bool is_brief_command() noexcept {
    if (!may_be_brief_command.load(std::memory_order_relaxed)) [[likely]]
        return false;
    return may_be_brief_command = this_process.age() < kLastingProcess;
}

}  // namespace strobo::collector
