#pragma once
// format::Slices, in seconds.

#include <algorithm>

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

}  // namespace strobo::read
