#pragma once

#include "runtime/safe/format/schema.h"

namespace strobo::analysis {

/// When it starts, in seconds since the run's start.
inline double seconds_at_slice(uint32_t slice) { return static_cast<double>(format::Slices::start_of(slice)) / 1e9; }

}  // namespace strobo::analysis
