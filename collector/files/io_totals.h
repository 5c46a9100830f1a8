#pragma once
// Holds what the wrappers have counted against the kernel's totals in /proc/PID/io, and records the rest. Those totals
// also have what the collector itself reads and writes, what earlier programs of the process did, and what the children
// that it has waited for did. None of that belongs to the rest. All of it is signal-safe.

#include "collector/sampling/sampled_thread.h"

namespace strobo::collector {

/// As the collector starts.
void begin_io_totals(const FileAccess& access) noexcept;
/// In a forked child, whose totals start at zero.
void restart_files_after_fork() noexcept;

/// Adds what the thread has counted on pipes and sockets since the last time.
void record_channel_counts(AmountSink& sink, FileWork& work) noexcept;
/// As the process ends, when its threads have been seized.
void record_rest_of_io(const FileAccess& access) noexcept;

}  // namespace strobo::collector
