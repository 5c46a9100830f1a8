#pragma once
// Whether a thread's last samples show one wait that never ends. Samples can't tell one long call from many short ones,
// so this looks for any sign of progress among them.

#include <optional>
#include <span>

#include "offline/profile/profile.h"

namespace strobo::read {

/// Time in which a thread was seen at one stack.
struct Sighting {
    uint16_t slice = 0;
    profile::NodeId node = 0;
    double seconds = 0;
    uint32_t samples = 0;
    bool is_wait = false;      ///< In MPI, or in one of OpenMP's waits.
    bool copies_data = false;  ///< Inside that wait.
};

/// Whether it returns at once, so that a wait is a loop around it. Such a loop may also watch `MPI_Wtime`.
bool is_polling_call(const profile::Function& function);

/// Where the thread was last seen, and since when it has been spinning there if it has. There must be a sighting.
profile::LastPlace last_place_among(const profile::Profile& profile, std::span<const Sighting> latest_first,
                                    double last_seen);

}  // namespace strobo::read
