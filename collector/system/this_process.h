#pragma once

#include <sys/prctl.h>

#include "collector/system/clocks.h"

namespace strobo::collector {

/// The process that is being profiled. Signal-safe.
struct ThisProcess {
    int pid;            ///< 0 while the collector is idle.
    Nanoseconds start;  ///< On the monotonic clock.

    [[nodiscard]] bool is_profiled() const noexcept { return pid != 0; }
    /// False in the child of a vfork or a raw fork, which sees its parent's state and must leave it alone.
    [[nodiscard]] bool is_caller() const noexcept { return is_profiled() && raw_call(SYS_getpid) == pid; }
    [[nodiscard]] Nanoseconds age() const noexcept { return monotonic_now() - start; }
};

inline constinit ThisProcess this_process{};

/// The calling thread's.
struct OwnName {
    OwnName() noexcept { raw_call(SYS_prctl, PR_GET_NAME, text); }
    char text[17] = "";
};

}  // namespace strobo::collector
