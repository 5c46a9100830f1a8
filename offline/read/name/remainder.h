#pragma once
// The CPU time of a process that none of its recorded threads has.

#include <span>

#include "offline/profile/profile.h"
#include "offline/records/recording.h"

namespace strobo::read {

struct Remainder {
    double seconds;
    std::string_view thread_name;
    std::string note;  ///< Empty if there is nothing to explain.
};

/// Missing if chance or rounding can explain it. `threads` are those of the recording.
std::optional<Remainder> remainder_of(const records::Recording& recording, std::span<const profile::Thread> threads);

}  // namespace strobo::read
