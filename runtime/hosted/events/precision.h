#pragma once

#include <cstdint>
#include <functional>

#include "runtime/safe/perf/encoding.h"

namespace strobo::events {

/// The highest `precise_ip`, up to the encoding's own, at which the core's counters sample the event. `opens` says
/// whether the kernel takes some attributes.
uint8_t usable_precision(const perf::Encoding& encoding, const std::function<bool(const perf_event_attr&)>& opens);

}  // namespace strobo::events
