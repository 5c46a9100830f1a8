#pragma once
// Where a process has too many distinct stacks, the reader may leave out the middle of the rarest, and put
// [unknown callers] in its place. Any function may have been among those frames.

#include "offline/analysis/selection.h"

namespace strobo::analysis {

/// By node: whether its stack has lost frames in this way. Empty if none has.
std::vector<bool> nodes_with_lost_frames(const profile::Profile& profile);

/// The most time that --function can have missed for that reason. 0 without that filter.
double seconds_maybe_under_function(const Selection& selection);

}  // namespace strobo::analysis
