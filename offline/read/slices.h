#pragma once
// format::Slices, in seconds.

#include <algorithm>
#include <numeric>

#include "runtime/safe/format/schema.h"

namespace strobo::read {

constexpr double kNanosecond = 1e-9;

constexpr double slice_start(uint32_t slice) {
    return static_cast<double>(format::Slices::start_of(slice)) * kNanosecond;
}

constexpr uint16_t slice_at(double seconds) {
    const double within = std::clamp(seconds, 0.0, slice_start(format::Slices::kLast));
    return static_cast<uint16_t>(format::Slices::at(static_cast<uint64_t>(within / kNanosecond)));
}

/// The slice of the run that holds the middle of a slice of a process, which started `offset` seconds into the run.
/// `end` is the thread's, in the run.
constexpr uint16_t slice_in_run(uint16_t slice, double offset, double end) {
    return slice_at(std::min(offset + std::midpoint(slice_start(slice), slice_start(slice + 1)), end));
}

}  // namespace strobo::read
