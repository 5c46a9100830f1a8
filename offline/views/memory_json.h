#pragma once

#include <nlohmann/json_fwd.hpp>

#include "offline/analysis/selection.h"

namespace strobo::views {

/// Adds `totals.peak_memory_bytes` and `memory` to a report. Both are null where no process has a figure.
void add_memory_json(const analysis::Selection& selection, nlohmann::ordered_json& report);

}  // namespace strobo::views
