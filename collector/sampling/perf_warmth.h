#pragma once
// When no task on the system has a perf event, opening the first makes the kernel wait for 10 to 25 ms. So a process
// opens one that counts nothing, where no thread of the program's has to wait for it, and keeps that open.
// All of it is signal-safe.

namespace strobo::collector {

/// Whether an open would return at once. If not, this asks the writer to see to it.
bool perf_is_warm() noexcept;

/// For the writer's thread.
void warm_up_perf_if_asked() noexcept;
/// For the start of a process that needs events at once.
void warm_up_perf() noexcept;

void forget_perf_warmth_after_fork() noexcept;

}  // namespace strobo::collector
