#pragma once
// A loop that spins without a call shows the collector nothing of its pace, and the tick may never land in the spin.
// Where no task-clock can check the tick, only the machine code tells.

#include "offline/read/code/outlines.h"
#include "offline/read/name/frame_namer.h"

namespace strobo::read {

/// For each of the recording's threads, the CPU seconds of its samples in loops that also spin. `namer` must have begun
/// that process, and `outlines` must have spins.
std::vector<double> seconds_at_hidden_pace(const records::Recording& recording, const FrameNamer& namer,
                                           Outlines& outlines);

}  // namespace strobo::read
