#pragma once
// Memory without an allocator, away from the program's, and reads that cannot fault. All of it is signal-safe.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "collector/system/distant_mapping.h"

namespace strobo::collector {

/// No page is smaller.
constexpr uintptr_t kSmallestPage = 4096;
/// The alignment for a global of several pages. The linker sorts by alignment, so the small globals come to share a few
/// pages, and each process starts with fewer page faults.
constexpr size_t kLargeGlobal = kSmallestPage;
/// This system's, once the collector has started.
inline constinit uintptr_t page_bytes = kSmallestPage;

inline uintptr_t address_of(const void* pointer) noexcept { return reinterpret_cast<uintptr_t>(pointer); }

template <typename Type>
Type* pointer_to(uintptr_t address) noexcept {
    return reinterpret_cast<Type*>(address);  // NOLINT(performance-no-int-to-ptr)
}

struct AddressRange {
    uintptr_t start, end;
    [[nodiscard]] bool holds(uintptr_t address) const noexcept { return address - start < end - start; }
};

inline size_t in_whole_pages(size_t bytes) noexcept { return (bytes + page_bytes - 1) & ~(page_bytes - 1); }

/// As mmap, for reading and writing, but never locked at the program's expense. Null on failure.
void* map_unlocked(size_t bytes, int flags, long descriptor, uint64_t offset) noexcept;
/// For a perf event's pages. Null on failure.
inline void* map_read_only(long descriptor, size_t bytes) noexcept {
    const long start = map_distantly(bytes, in_whole_pages(bytes), PROT_READ, MAP_SHARED, descriptor, 0);
    return call_failed(start) ? nullptr : pointer_to<void>(start);
}
/// Set while the program has asked for all new mappings to be locked.
inline constinit std::atomic<bool> new_mappings_are_locked{false};
/// For what those two have mapped.
inline void unmap_unlisted(void* start, size_t bytes) noexcept { raw_call(SYS_munmap, start, bytes); }

/// Asks the kernel, at the price of a system call.
bool is_readable(uintptr_t address) noexcept;
/// Safe even against an unmap by another thread.
bool copy_if_readable(void* copy, uintptr_t address, size_t bytes) noexcept;

template <typename Value>
Value read_or_zero(uintptr_t address) noexcept {
    Value value{};
    return copy_if_readable(&value, address, sizeof value) ? value : Value{};
}

/// Reads many values that lie near each other: directly within `trusted`, and elsewhere through the kernel, a block at
/// a time.
class MemoryReader {
public:
    explicit MemoryReader(AddressRange trusted = {}) noexcept : trusted_(trusted) {}
    void trust(AddressRange range) noexcept { trusted_ = range; }

    /// `address` is aligned, so the word lies in one page.
    [[nodiscard, gnu::always_inline]] bool read_word(uintptr_t address, uintptr_t& word) noexcept {
        if (trusted_.holds(address)) [[likely]] {
            word = *pointer_to<const uintptr_t>(address);
            return true;
        }
        return read_checked(address, word);
    }

    template <typename Value>
    [[nodiscard]] bool read(uintptr_t address, Value& value) noexcept {
        if (!trusted_.holds(address) || !trusted_.holds(address + sizeof value - 1)) {
            return copy_if_readable(&value, address, sizeof value);
        }
        std::memcpy(&value, pointer_to<const void>(address), sizeof value);
        return true;
    }

private:
    static constexpr uintptr_t kBlockBytes = 512;

    bool read_checked(uintptr_t address, uintptr_t& word) noexcept;

    AddressRange trusted_;
    uintptr_t block_start_ = 0;
    uintptr_t block_[kBlockBytes / sizeof(uintptr_t)];
};

}  // namespace strobo::collector
