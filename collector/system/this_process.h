#pragma once

#include <sys/mman.h>
#include <sys/prctl.h>

#include "collector/system/clocks.h"
#include "collector/system/memory.h"

namespace strobo::collector {

/// The process that is being profiled. Signal-safe.
struct ThisProcess {
    int pid;            ///< 0 while the collector is idle.
    Nanoseconds start;  ///< On the monotonic clock.
    bool* mark;         ///< In a page that a fork wipes.

    /// Makes the caller the process, as of now.
    void begin() noexcept {
        static bool unwiped_mark;
        if (mark == nullptr) {
            mark = static_cast<bool*>(map_pages(sizeof *mark));
            if (mark == nullptr || raw_call(SYS_madvise, mark, sizeof *mark, MADV_WIPEONFORK) != 0)
                mark = &unwiped_mark;
        }
        *mark = true;
        start = monotonic_now();
        pid = static_cast<int>(raw_call(SYS_getpid));
    }

    [[nodiscard]] bool is_profiled() const noexcept { return pid != 0; }
    /// False in the child of a vfork or a raw fork, which sees its parent's state and must leave it alone.
    [[nodiscard]] bool is_caller() const noexcept { return is_profiled() && raw_call(SYS_getpid) == pid; }
    /// As `!is_caller()` for a raw fork alone, and without a system call.
    [[nodiscard]] bool was_forked_unseen() const noexcept { return !*mark; }
    [[nodiscard]] Nanoseconds age() const noexcept { return monotonic_now() - start; }
};

inline constinit ThisProcess this_process{};

/// The calling thread's.
struct OwnName {
    OwnName() noexcept { raw_call(SYS_prctl, PR_GET_NAME, text); }
    char text[17] = "";
};

}  // namespace strobo::collector
