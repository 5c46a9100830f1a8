#pragma once
// A page fault's overflow has no stack, and takes those of the samples in the same code. Most of those may be from
// times when that code touched no fresh memory, as when one function fills an array that another has made.

#include "offline/records/recording.h"

namespace strobo::read {

/// Labels the samples that lie near an overflow of the event in that column, both in the code and in time.
void mark_samples_beside_faults(records::Recording& recording, size_t column);

}  // namespace strobo::read
