#pragma once
// A thread's outer frames are much the same from one sample to the next, but by then their objects have left the
// caches. A walk would wait for each in turn. So it notes where it has read, and the next one asks for all of that at
// once. The notes are only hints, which all threads share. Signal-safe.

#include <algorithm>
#include <atomic>
#include <span>

#include "collector/system/memory.h"

namespace strobo::collector::python {

class Footprint {
public:
    /// Can't fault, whatever has become of the addresses.
    static void prefetch_last() noexcept {
        for (const auto& line : std::span(lines, line_count.load(std::memory_order_relaxed)))
            __builtin_prefetch(pointer_to<const void>(line.load(std::memory_order_relaxed)));
    }

    Footprint() noexcept = default;
    ~Footprint() { line_count.store(count_, std::memory_order_relaxed); }
    Footprint(const Footprint&) = delete;
    Footprint& operator=(const Footprint&) = delete;

    void add(uintptr_t start, size_t bytes) noexcept {
        for (uintptr_t at = start & ~(kLineBytes - 1); at < start + bytes && count_ < kMostLines; at += kLineBytes)
            lines[count_++].store(at, std::memory_order_relaxed);
    }

private:
    static constexpr size_t kLineBytes = 64, kMostLines = 512;
    static inline constinit std::atomic<uintptr_t> lines[kMostLines]{};
    static inline constinit std::atomic<size_t> line_count{0};

    size_t count_ = 0;
};

}  // namespace strobo::collector::python
