#pragma once
// The source that places counted events, by where their counters overflowed. All of it is signal-safe.

#include "collector/sampling/recorder.h"

namespace strobo::collector {

/// Follows an update of the counters. `here` is where the events go that happened in the kernel.
void record_overflows(Recorder& recorder, format::Frame here) noexcept;

/// Before the calling thread unloads a module, while addresses still have their meaning.
void collect_overflows_before_unloading() noexcept;

}  // namespace strobo::collector
