#pragma once
// The collector's private mappings. They are listed, so that mlockall can leave them out and a forked child can drop
// them. All of it is signal-safe.

#include <span>

#include "collector/system/memory.h"

namespace strobo::collector {

/// Zeroed pages that become resident as they are used; null if there are none. A forked child keeps them.
void* map_pages(size_t bytes) noexcept;
void unmap_pages(void* start, size_t bytes) noexcept;

/// A fork takes no time for memory that it wipes, however much of that is in use. What is absent need not even be
/// unmapped, but a child that was made unseen must never touch it.
enum class InChild : uint8_t { wiped, kept, absent };

/// Zeroed pages that stay mapped for the process's life; null if there are none.
void* map_own(size_t bytes, InChild fate = InChild::wiped) noexcept;

template <typename Type>
Type* map_own(InChild fate = InChild::wiped) noexcept {
    return static_cast<Type*>(map_own(sizeof(Type), fate));
}

/// For memory that the loader, or another library of strobo's, has mapped. It starts a page.
void list_as_own(std::span<const char> memory) noexcept;

/// The lowest of them that ends above `address`; empty if there is none.
AddressRange own_mapping_from(uintptr_t address) noexcept;

/// In a forked child: unmaps the wiped ones, but for the one that holds `spared`.
void drop_own_memory_after_fork(uintptr_t spared) noexcept;

}  // namespace strobo::collector
