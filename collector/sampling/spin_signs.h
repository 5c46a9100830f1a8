#pragma once
// Signs that a thread spins where no wrapper sees it. All of it is signal-safe, for whoever holds the thread's claim.
// Times are the thread's CPU time, and zeroed memory is valid to start.

#include <sys/resource.h>

#include "collector/system/clocks.h"
#include "collector/system/contexts.h"

namespace strobo::collector {

/// Whether the process has memory that another can change. It reads the mappings, less often as its threads grow older.
[[nodiscard]] bool shares_memory(const OwnStack& context, Nanoseconds cpu) noexcept;

/// Without such memory, a process can spin for another only by asking the kernel again and again.
class PollingSigns {
public:
    void note_usage(const rusage& usage) noexcept;
    [[nodiscard]] bool polls_kernel() const noexcept { return polls_kernel_; }

private:
    bool polls_kernel_;
    long faults_;
    Nanoseconds cpu_, system_time_;
};

}  // namespace strobo::collector
