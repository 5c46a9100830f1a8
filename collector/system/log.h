#pragma once
// Lines on stderr. All of it is signal-safe, and needs a stack of the collector's.

#include <string_view>

#include "collector/system/text.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {

inline constinit bool debug_log = false;

/// Notes which file stderr is. Nothing is written once the program has put another in its place.
void remember_stderr() noexcept;
void write_to_stderr(std::string_view line) noexcept;

template <typename... Parts>
void tell_user(const Parts&... parts) noexcept {
    write_to_stderr(Text<1024>("strobo: ", parts..., "\n").view());
}

/// The writer's thread may call this too.
template <typename... Parts>
void debug(const Parts&... parts) noexcept {
    if (debug_log) write_to_stderr(Text<1024>("strobo: [", raw_call(SYS_getpid), "] ", parts..., "\n").view());
}

}  // namespace strobo::collector
