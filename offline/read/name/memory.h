#pragma once
// Brings what a process has recorded of its memory into the form that all amounts have.

#include "offline/records/recording.h"

namespace strobo::read {

/// Adds up the changes of the bytes held to the one level of the peak, gives sampled bytes their variance, and counts
/// the high-water marks that the process has as measured.
void settle_memory(records::Recording& recording);

/// Whether a process that has no end is surely not running now. `last_sign` is in nanoseconds since its start.
bool is_known_to_be_gone(const records::Recording& recording, double last_sign);

}  // namespace strobo::read
