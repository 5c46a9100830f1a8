#pragma once
// Memory without an allocator, and reads that cannot fault. All of it is signal-safe.

#include <cstddef>
#include <cstdint>

namespace strobo::collector {

/// No page is smaller.
constexpr uintptr_t kSmallestPage = 4096;

inline uintptr_t address_of(const void* pointer) noexcept { return reinterpret_cast<uintptr_t>(pointer); }

template <typename Type>
Type* pointer_to(uintptr_t address) noexcept {
    return reinterpret_cast<Type*>(address);  // NOLINT(performance-no-int-to-ptr)
}

struct AddressRange {
    uintptr_t start, end;
    [[nodiscard]] bool holds(uintptr_t address) const noexcept { return address - start < end - start; }
};

/// Zeroed pages that become resident as they are used; null if there are none. `place` replaces what is there.
void* map_pages(size_t bytes, void* place = nullptr) noexcept;
void unmap_pages(void* start, size_t bytes) noexcept;

/// Asks the kernel, at the price of a system call.
bool is_readable(uintptr_t address) noexcept;
/// Safe even against an unmap by another thread.
bool copy_if_readable(void* copy, uintptr_t address, size_t bytes) noexcept;

template <typename Value>
Value read_or_zero(uintptr_t address) noexcept {
    Value value{};
    return copy_if_readable(&value, address, sizeof value) ? value : Value{};
}

}  // namespace strobo::collector
