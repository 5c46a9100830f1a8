#pragma once
// Slots are never unmapped, so a pointer into one stays safe to read. Many lie in one mapping, since a process may
// have only so many. All of it is signal-safe.

#include <span>

#include "collector/sampling/sampled_thread.h"

namespace strobo::collector {

/// What a new thread's creator hands over.
struct ThreadStart {
    void* routine;
    void* argument;
    size_t stack_size;
    bool blocks_sample_signal;
};

/// A thread's memory: our stack for it, and its state. The top of the one shares a page with the start of the other.
struct alignas(kSmallestPage) ThreadSlot {
    char stack[kOwnStackBytes - 2048];
    ThreadStart start;
    uint32_t number;
    bool seized;  ///< The thread that is ending the process holds the claim.
    std::atomic<uint32_t> next_free;
    SampledThread thread;

    [[nodiscard]] AddressRange stack_range() const noexcept { return {address_of(stack), address_of(std::end(stack))}; }
};

/// Null when there is no memory, or too many threads are alive.
ThreadSlot* take_slot() noexcept;
void return_slot(ThreadSlot& slot) noexcept;

/// Every slot, free or not. One that is just being made is null.
std::span<const std::atomic<ThreadSlot*>> all_slots() noexcept;

/// In a forked child: drops the collector's memory and every slot but `kept`, which is as new, and may be null.
void reset_memory_after_fork(ThreadSlot* kept) noexcept;

}  // namespace strobo::collector
