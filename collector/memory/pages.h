#pragma once
// The library's own memory, which must not come from the allocator that it watches. Signal-safe.

#include <sys/auxv.h>
#include <sys/mman.h>

#include <atomic>

#include "runtime/safe/kernel/distant_area.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::memory {

inline constinit DistantArea own_area(DistantArea::Owner::memory);

/// What `place` points to, after mapping zeroed pages for it if it was null. Null if there are none to be had.
template <typename Type>
Type* pages_at(std::atomic<Type*>& place, size_t bytes) noexcept {
    Type* known = place.load();
    if (known != nullptr) return known;
    // From Linux 6.7, MAP_STACK keeps huge pages away, which would make all of a sparsely used mapping resident.
    const long start = raw_call(SYS_mmap, own_area.next_place(bytes, getauxval(AT_PAGESZ)), bytes,
                                PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (call_failed(start)) return nullptr;
    auto* mapped = reinterpret_cast<Type*>(start);
    if (place.compare_exchange_strong(known, mapped)) return mapped;
    raw_call(SYS_munmap, start, bytes);
    return known;
}

}  // namespace strobo::memory
