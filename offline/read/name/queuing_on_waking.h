#pragma once

#include "offline/profile/profile.h"
#include "offline/records/records.h"

namespace strobo::read {

/// A timed call lasts until its thread has a CPU again, so it holds the queuing after its sleep. The kernel's figure
/// tells how much of that there is in all. This moves it to entries of its own, taking as much from each wake.
void split_off_queuing_on_waking(std::vector<records::Entry>& entries, const profile::Thread& thread);

}  // namespace strobo::read
