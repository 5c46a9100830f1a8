#pragma once

namespace strobo::collector {

/// Reads the settings and opens the profile, the first time that it is called: by our constructor, or by a thread
/// creation that comes before it. If that fails it says why in one line, and the collector stays idle.
void start_profiling() noexcept;

/// For our constructor. Also lets the process's descendants find its run.
void start_profiling_main_thread() noexcept;

/// Signal-safe.
void restart_after_fork() noexcept;

/// Before a new thread: a forked child creates its file while it is still alone.
void prepare_for_threads() noexcept;

}  // namespace strobo::collector
