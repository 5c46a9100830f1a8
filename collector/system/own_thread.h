#pragma once
// Threads of the collector's own. libc doesn't know of them, so they use raw system calls alone. All of it is
// signal-safe.

#include <atomic>
#include <initializer_list>

namespace strobo::collector {

/// False under a limit on threads so tight that one of ours could take a place that the program needs.
bool may_start_own_thread() noexcept;

/// Starts `body` on a thread with the caller's mask, which must block everything. The kernel zeroes `running` and wakes
/// its waiters as the thread ends. With no `thread_pointer` it shares the caller's thread-local storage.
/// Returns the thread's id, or 0.
int start_own_thread(int (*body)(void*), void* argument, void* stack_top, std::atomic<int>& running,
                     void* thread_pointer) noexcept;

/// Leaves such a thread a descriptor table of its own, so that it takes none of the program's numbers, and nothing that
/// the program closes can redirect it. Of the program's descriptors only `kept` stay open in it; a negative one is
/// ignored. False if the table is still the program's. The kernel first copies some of the others, and closing those
/// can wait for their file system.
[[nodiscard]] bool take_own_descriptors(std::initializer_list<long> kept) noexcept;
/// The same, but the copies of the program's descriptors stay open. Closing one can wait for its file system.
bool take_copies_of_descriptors(long kept) noexcept;

/// Returns once the thread has ended and no longer counts as one of the process's.
void wait_until_gone(int tid, std::atomic<int>& running) noexcept;

}  // namespace strobo::collector
