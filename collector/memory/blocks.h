#pragma once
// The sampled blocks that have not been freed, by address. Signal-safe and free of locks. It relies on what holds for
// any correct program: only one thread at a time allocates or frees a given address.

#include <optional>

#include "collector/memory/peak.h"

namespace strobo::memory {

/// How many sampled blocks have each hash. Neighbouring addresses share a cache line here.
inline uint8_t block_filter[1 << 20];

inline std::atomic_ref<uint8_t> filter_for(const void* block) noexcept {
    return std::atomic_ref(block_filter[(reinterpret_cast<uintptr_t>(block) >> 5) % std::size(block_filter)]);
}

/// False for nearly every block that is freed.
[[gnu::always_inline]] inline bool may_be_sampled(const void* block) noexcept {
    return filter_for(block).load(std::memory_order_relaxed) != 0;
}

/// `holding` has been held. It is released if there is no room.
void remember_block(const void* block, const Holding& holding) noexcept;
/// Releases the block and gives what it held, if it was sampled.
std::optional<Holding> release_block(const void* block) noexcept;

}  // namespace strobo::memory
