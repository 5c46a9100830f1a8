#pragma once
// Which ranks have joined a run. Each host lists its own in one file, as pairs of a rank and a process id.

#include "runtime/safe/settings/run_folder.h"

namespace strobo::settings {

/// Returns 0, EEXIST if another process of this host has the rank, or another errno.
int claim_rank(const RunFolder& run, uint32_t rank) noexcept;

bool is_claimed_on_any_host(const RunFolder& run, uint32_t rank) noexcept;

}  // namespace strobo::settings
