#pragma once
// The library's own memory, which must not come from the allocator that it watches. Signal-safe.

#include <atomic>

#include "runtime/safe/amount_hooks/amount_hooks.h"

namespace strobo::memory {

/// Zeroed pages for the process's life; null if there are none to be had.
void* map_lasting_pages(size_t bytes) noexcept;
/// Tells the collector of the library's memory so far. It maps the rest itself.
void hand_over_pages(const AmountHooks& hooks) noexcept;

/// What `place` points to, after mapping pages for it if it was null. Those of a thread that comes second stay unused.
template <typename Type>
Type* pages_at(std::atomic<Type*>& place, size_t bytes) noexcept {
    if (Type* none = nullptr; place == nullptr)
        place.compare_exchange_strong(none, static_cast<Type*>(map_lasting_pages(bytes)));
    return place;
}

}  // namespace strobo::memory
