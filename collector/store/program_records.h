#pragma once
// Regions, their figures, and notes, on their way to the writer. All of it is signal-safe. The first three need a stack
// of the collector's, with all signals blocked.

#include <cstdint>
#include <span>
#include <string_view>

#include "collector/store/pending_blobs.h"
#include "runtime/safe/region_hooks/collector_hooks.h"

namespace strobo::collector {

/// The new region's id; 0 when there are too many, which the profile then says.
uint32_t record_region(uint32_t parent, std::string_view name) noexcept;
void record_region_totals(std::span<const strobo_region_record> records) noexcept;
void record_note(std::string_view text, bool from_program) noexcept;

/// For whoever holds the writer's role. False if `pending` ran out of room.
bool store_program_records(PendingBlobs& pending) noexcept;
/// In a forked child, which inherits the regions' names and nothing else.
void restart_program_records() noexcept;

}  // namespace strobo::collector
