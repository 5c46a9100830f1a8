#pragma once
// Asks libunwind how to leave the frame at an address. Signal-safe, for one thread at a time.

#include "collector/unwind/frame_section.h"
#include "collector/unwind/rule.h"

namespace strobo::collector {

/// Unless `stays_mapped`, every read of the tables is checked.
Rule find_rule(const UnwindTables& tables, uintptr_t address, bool stays_mapped, int extra_register) noexcept;
Rule find_rule(const FrameSection& section, uintptr_t linked_address, int extra_register) noexcept;

/// In a forked child, whose parent had a thread in the middle of `find_rule`.
void restart_libunwind() noexcept;

}  // namespace strobo::collector
