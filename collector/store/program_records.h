#pragma once
// What the program says through libstrobo: regions, their figures, and notes. Call these as you would `run_errand`.

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/regions/collector_hooks.h"

namespace strobo::collector {

/// The new region's id; 0 when there are too many.
uint32_t record_region(uint32_t parent, std::string_view name) noexcept;
/// In a forked child: writes the names that it inherited to its own file.
void record_inherited_regions() noexcept;
void record_region_totals(std::span<const strobo_region_record> records) noexcept;

void record_note(std::string_view text, bool from_program) noexcept;

}  // namespace strobo::collector
