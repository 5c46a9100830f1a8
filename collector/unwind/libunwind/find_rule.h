#pragma once

#include "collector/unwind/rule.h"

namespace strobo::collector {

/// Asks libunwind how to leave the frame at `address`. Unless `stays_mapped`, every read of the tables is checked.
/// Signal-safe, for one thread at a time.
Rule find_rule(const UnwindTables& tables, uintptr_t address, bool stays_mapped) noexcept;

/// In a forked child, whose parent had a thread in the middle of `find_rule`.
void restart_libunwind() noexcept;

}  // namespace strobo::collector
