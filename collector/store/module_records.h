#pragma once
// Modules are written to the profile as samples first meet them. All of it is signal-safe.

#include "collector/unwind/image.h"

namespace strobo::collector {

/// The module's id, which every thread agrees on; 0 if it can't be recorded. Call it as you would `run_errand`.
uint32_t record_module(const Image& image) noexcept;

/// In a forked child, whose own file has none yet. Ids stay as they are.
void forget_module_records() noexcept;

}  // namespace strobo::collector
