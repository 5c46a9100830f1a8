#pragma once
// The handler of a periodic timer runs at a pace that the thread shows no other sign of. Signal-safe.

#include "collector/system/clocks.h"

namespace strobo::collector {

/// The share of the time that the tick can miss between its sightings of such a period: 1 if it always sees the same
/// phase, 1/2 if it sees two, and so on. 0 if there are many, or no such timer. It asks the kernel ten times a second.
double share_hidden_by_program_timers(Nanoseconds tick) noexcept;

}  // namespace strobo::collector
