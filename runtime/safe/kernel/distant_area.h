#pragma once
// The kernel puts a new mapping into the first gap that fits. A program with one thread may count on a gap that it has
// made to stay free, and map over it with MAP_FIXED, so strobo's mappings lie far from the program's. Signal-safe.

#include <atomic>
#include <cstdint>

namespace strobo {

/// A stretch of addresses far below the library that defines it. Nothing reserves it.
class DistantArea {
public:
    /// Each library that maps memory has an area of its own.
    enum class Owner : uint8_t { collector, memory };

    constexpr explicit DistantArea(Owner owner) noexcept : owner_(owner) {}

    /// The address to suggest to mmap, which takes another if this one is in use. Addresses come round again only after
    /// the whole area has been handed out.
    uintptr_t next_place(size_t bytes, size_t page_bytes) noexcept {
        bytes = (bytes + page_bytes - 1) & ~(page_bytes - 1);
        const uintptr_t distance = (3 + static_cast<uintptr_t>(owner_)) * kBytes;
        const uintptr_t library = reinterpret_cast<uintptr_t>(this) & ~(page_bytes - 1);
        return library > distance ? library - distance + handed_out_.fetch_add(bytes) % kBytes : 0;
    }

private:
    /// Small enough for the 39-bit addresses of some aarch64 kernels.
    static constexpr uintptr_t kBytes = uintptr_t{32} << 30;

    Owner owner_;
    std::atomic<uintptr_t> handed_out_{0};
};

}  // namespace strobo
