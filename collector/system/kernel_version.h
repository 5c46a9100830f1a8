#pragma once

#include <sys/utsname.h>

#include <utility>

#include "collector/system/text.h"
#include "runtime/kernel/raw_call.h"

namespace strobo::collector {

/// Signal-safe.
inline bool kernel_is_at_least(int major, int minor) noexcept {
    utsname system{};
    raw_call(SYS_uname, &system);
    std::string_view release = system.release;
    const auto first = static_cast<int>(number_in(take_field(release, '.')));
    return std::pair(first, static_cast<int>(number_in(release))) >= std::pair(major, minor);
}

}  // namespace strobo::collector
