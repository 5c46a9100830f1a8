#pragma once
// Regions, their figures, labels and notes, on their way to the writer. All of it is signal-safe. The functions that
// record need a stack of the collector's, with all signals blocked.

#include <cstdint>
#include <span>
#include <string_view>

#include "collector/store/pending_blobs.h"
#include "runtime/safe/format/amounts.h"
#include "runtime/safe/region_hooks/collector_hooks.h"

namespace strobo::collector {

/// The new region's id; 0 when there are too many, which the profile then says.
uint32_t record_region(uint32_t parent, std::string_view name) noexcept;
void record_region_totals(std::span<const strobo_region_record> records) noexcept;
void record_note(std::string_view text, bool from_program) noexcept;
void record_measured_amounts(uint64_t amount_bits) noexcept;
void record_label_name(format::Label label, std::string_view text) noexcept;
void record_loaded_code(std::string_view path) noexcept;
/// Some calls on one file may have been counted under another.
void record_mixed_up_files() noexcept;

/// For whoever holds the writer's role. False if `pending` ran out of room.
bool store_program_records(PendingBlobs& pending) noexcept;
/// In a forked child, which inherits the names of regions, and which amounts are measured.
void restart_program_records() noexcept;

}  // namespace strobo::collector
