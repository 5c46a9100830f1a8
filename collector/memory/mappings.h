#pragma once
// The program's anonymous mappings. Unlike blocks, they can be given back in parts. Signal-safe. A thread waits for
// another only while both cut the same mapping, and not for long.

#include "collector/memory/peak.h"

namespace strobo::memory {

struct Mapping {
    uintptr_t start, end;
    bool is_reserved;  ///< It can't be written yet, and so holds nothing.
    Holding holding;
};

/// Its holding has been held. That is released if there is no room.
void remember_mapping(const Mapping& mapping) noexcept;

enum class Which : uint8_t { any, reserved };

/// Cuts one mapping's part of the range out of it, and releases that. False if none has a part left there.
bool release_piece(uintptr_t start, uintptr_t end, Which which, Mapping& piece) noexcept;
void release_range(uintptr_t start, uintptr_t end) noexcept;

}  // namespace strobo::memory
