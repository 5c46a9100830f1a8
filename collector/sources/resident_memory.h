#pragma once
// The source of a process's resident memory. It records high-water marks, and only when they rise.
//
// The getrusage of each sample has the mark for free. But an exec keeps the mark of the program before it, and until
// the process passes that, only /proc/self/status has its own. That file also says what is swapped out or shared. The
// writer reads it when a sample asks for that. All of it is signal-safe.

#include "collector/sampling/sampled_thread.h"

namespace strobo::collector {

/// As the process starts, and in a forked child.
void begin_resident_memory(bool was_forked) noexcept;

/// At each sample. The caller holds the thread's claim, and has no table borrowed.
void review_resident_memory(const OwnStack& context, SampledThread& thread, const rusage& usage,
                            Nanoseconds cpu) noexcept;
/// For a thread that begins to wait, and may never wake. Unless the process is growing, it only reads a flag.
void review_resident_memory_before_wait() noexcept;

/// For the writer, on each of its rounds.
void read_memory_status_if_due(const FileAccess& access) noexcept;

/// As the process ends, for one thread whose claim the caller holds.
void settle_resident_memory(const FileAccess& access, SampledThread& thread) noexcept;

}  // namespace strobo::collector
