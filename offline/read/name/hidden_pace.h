#pragma once
// A loop that spins without a call shows the collector nothing of its pace, and the tick may never land in the spin.
// Where no task-clock can check the tick, only the machine code tells.

#include "offline/read/code/loaded_spins.h"
#include "offline/read/code/outlines.h"
#include "offline/read/name/frame_namer.h"

namespace strobo::read {

struct HiddenPace {
    /// For each of the recording's threads, the CPU seconds of its samples that may alternate with a spin.
    std::vector<double> seconds;
    std::string note;  ///< Names the binary, if one puts all of a thread's samples in doubt.
};

/// `namer` must have begun that process, and `outlines` must have spins.
HiddenPace hidden_pace_of(const records::Recording& recording, const FrameNamer& namer, Outlines& outlines,
                          LoadedSpins& loaded_spins);

}  // namespace strobo::read
