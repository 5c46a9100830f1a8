#pragma once
// The kernel puts a new mapping into the first gap that fits. A program with one thread may count on a gap that it has
// made to stay free, and map over it with MAP_FIXED, so the collector's mappings lie far from the program's.
// Signal-safe.

#include <sys/mman.h>

#include <atomic>
#include <cerrno>
#include <cstdint>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {

/// As mmap, in an area far below the libraries that nothing reserves. `room` is a number of whole pages, and leaves
/// space for the mapping to grow.
inline long map_distantly(size_t bytes, size_t room, int rights, int flags, long descriptor, uint64_t offset) noexcept {
    // Both fit the 39-bit addresses of some aarch64 kernels, and the range that sanitizers allow for libraries.
    constexpr uintptr_t kAreaBytes = uintptr_t{32} << 30, kLargestPage = 64 << 10;
    static constinit std::atomic<uintptr_t> area_distance{3 * kAreaBytes}, handed_out{0};

    const uintptr_t libraries = reinterpret_cast<uintptr_t>(&handed_out) & ~(kLargestPage - 1);
    // Where the program has memory, it may have a gap later. So the area then moves further away.
    for (uintptr_t distance = area_distance; distance < libraries / 2; area_distance = distance *= 2) {
        const uintptr_t place = libraries - distance + handed_out.fetch_add(room) % kAreaBytes;
        const long start = raw_call(SYS_mmap, place, bytes, rights, flags | MAP_FIXED_NOREPLACE, descriptor, offset);
        if (!call_failed(start)) return start;
        if (start != -EEXIST) break;
    }
    return raw_call(SYS_mmap, nullptr, bytes, rights, flags, descriptor, offset);
}

}  // namespace strobo::collector
