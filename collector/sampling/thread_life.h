#pragma once
// Starting and stopping the sampling of one thread.

#include "collector/sampling/thread_pool.h"

namespace strobo::collector {

/// Once, before any thread begins.
bool watch_thread_exits() noexcept;

/// These start on the calling thread, and sampling stops by itself when the thread ends.
void begin_main_thread(Nanoseconds unsampled) noexcept;
void begin_created_thread(ThreadSlot& slot) noexcept;
/// In the parent, and then for the one thread of the child. Signal-safe.
void prepare_thread_for_fork() noexcept;
void begin_forked_thread() noexcept;

/// Whether it is the calling thread's. Signal-safe.
bool is_own_slot(const ThreadSlot& slot) noexcept;

/// Stops the calling thread's clock, or starts it again. The time between stays unattributed. Signal-safe.
void silence_this_thread(bool silent) noexcept;

}  // namespace strobo::collector
