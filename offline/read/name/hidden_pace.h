#pragma once
// A loop that spins without a call may show the collector nothing of its pace, and the tick may never land in the spin.
// Where no task-clock can check the tick, the machine code tells that this is possible.

#include "offline/read/code/loaded_spins.h"
#include "offline/read/name/frame_namer.h"

namespace strobo::read {

struct HiddenPace {
    format::ThreadFlag threads;  ///< Those that have it are in doubt for all their time.
    std::string note;
};

/// `namer` must have begun that process.
std::optional<HiddenPace> hidden_pace_of(const records::Recording& recording, const FrameNamer& namer,
                                         LoadedSpins& loaded_spins);

}  // namespace strobo::read
