#pragma once

namespace strobo::collector {

/// Reads the settings and opens the profile, the first time that it is called: as the collector starts, or by a
/// thread creation that comes before that. If that fails it says why in one line, and the collector stays idle.
void start_profiling() noexcept;

/// For the collector's start. Also lets the process's descendants find its run.
/// `prepare_wrappers` is called in any case, and its time counts as the collector's.
void start_profiling_main_thread(void (*prepare_wrappers)() noexcept) noexcept;

/// Signal-safe.
void restart_after_fork() noexcept;

}  // namespace strobo::collector
