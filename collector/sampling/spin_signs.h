#pragma once
// Signs that a thread spins where no wrapper sees it. All of it is signal-safe, for whoever holds the thread's claim.
// Times are the thread's CPU time, and zeroed memory is valid to start.

#include <sys/resource.h>

#include "collector/system/clocks.h"
#include "collector/system/contexts.h"

namespace strobo::collector {

/// Set as the process starts, since asking for it can change errno.
inline constinit uintptr_t vdso_start = 0;

/// A process can spin for another only on memory that they share, or by asking the kernel again and again.
class PollingSigns {
public:
    void note_usage(const rusage& usage) noexcept;
    /// Reads the process's mappings, less often as the thread grows older.
    [[nodiscard]] bool may_spin_for_a_process(const OwnStack& context, Nanoseconds cpu) noexcept;

private:
    bool polls_kernel_, shares_memory_;
    long faults_;
    Nanoseconds cpu_, system_time_, next_look_;
};

/// A loop that waits for a deadline on the processor's own counter makes no call, so nothing tells whether it keeps
/// step with the tick. But a tick that finds it waiting lands beside the instruction that reads the counter.
class CounterSpinSigns {
public:
    /// `pc` is where a tick found the thread. Gives the time that is newly in doubt.
    [[nodiscard]] Nanoseconds on_tick(uintptr_t pc, Nanoseconds cpu) noexcept;

private:
    int level_;  ///< The percentage of the last few looks that found it there.
    Nanoseconds last_look_, held_;
};

}  // namespace strobo::collector
