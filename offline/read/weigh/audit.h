#pragma once

#include "offline/records/recording.h"

namespace strobo::read {

/// Most samples ride on the kernel's tick, and a program that keeps step with the tick hides parts of itself from them.
/// A few are taken off the tick. Where those find code that the others missed, by more than chance allows, they replace
/// the others; otherwise they are dropped. The tick's are also dropped where the collector has found the thread in
/// step, even if none replace them, and then the recording gets a note. What remains is all Measure::cpu. Returns how
/// many threads had theirs replaced.
size_t settle_audits(records::Recording& recording);

/// For a recording that is summed over time: whether the audit comes anywhere near refuting the tick. Only then does
/// settling it take the slices.
bool audits_need_slices(const records::Recording& summed);

}  // namespace strobo::read
