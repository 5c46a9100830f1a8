#pragma once
// The stacks that have allocated. They are never removed. Signal-safe and free of locks.

#include <atomic>

#include "runtime/safe/format/histogram.h"

namespace strobo::memory {

/// One stack, and one interval of sampling. Its frames follow it.
struct Site {
    Site* next_in_bucket;
    uint64_t hash;
    uint16_t frame_count;
    bool whole;
    uint8_t shift;  ///< As a Choice's.

    /// The rest is peak.cpp's.
    std::atomic<uint32_t> listed_in;
    Site* next_changed;
    std::atomic<int64_t> held, held_at_peak, peak_seen;
    int64_t recorded;

    [[nodiscard]] format::Stack stack() const noexcept {
        if (frame_count == 0) return {{&format::kNoFrame, 1}, false};
        return {{reinterpret_cast<const format::Frame*>(this + 1), frame_count}, whole};
    }
};

/// As room runs out, new sites keep only their innermost frames, and at last none. Never null.
Site* site_of(format::Stack stack, int shift) noexcept;
Site* site_without_stack(int shift) noexcept;
void for_each_site(void (*visit)(Site&) noexcept) noexcept;

}  // namespace strobo::memory
