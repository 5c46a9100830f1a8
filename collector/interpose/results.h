#pragma once

#include <cerrno>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {

/// Turns the kernel's -errno into libc's -1 and errno.
inline long as_libc_result(long result) noexcept {
    if (!call_failed(result)) return result;
    errno = static_cast<int>(-result);
    return -1;
}

}  // namespace strobo::collector
