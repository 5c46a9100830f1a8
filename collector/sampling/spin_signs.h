#pragma once
// Signs that a thread spins where no wrapper sees it. All of it is signal-safe, for whoever holds the thread's claim.
// Times are the thread's CPU time, and zeroed memory is valid to start.

#include <sys/resource.h>

#include "collector/system/clocks.h"
#include "collector/system/contexts.h"

namespace strobo::collector {

/// As a rank or a forked worker has, which may spin on memory that it shares with them.
inline constinit bool has_fellow_processes = false;

/// Who else can change some of the process's memory.
enum class Sharing : uint8_t { nobody, relatives, anybody };

/// Reads the mappings, less often as the process's threads grow older. Without perf_event it also records which files
/// have code among them, for a reader to search for spins.
Sharing watch_mappings(const OwnStack& context, Nanoseconds cpu) noexcept;
/// As the process ends, for the libraries that it has loaded since the last look.
void record_last_loaded_code(const FileAccess& access) noexcept;
void forget_mappings_after_fork() noexcept;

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
