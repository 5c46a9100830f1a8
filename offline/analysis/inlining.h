#pragma once

#include <vector>

#include "offline/profile/profile.h"

namespace strobo::analysis {

/// By node: itself, or the nearest ancestor that was not inlined.
std::vector<profile::NodeId> physical_nodes(const profile::Profile& profile);

/// By function: the kind of its frames. One that was both inlined and called counts as called.
std::vector<profile::FrameKind> frame_kinds_by_function(const profile::Profile& profile);

/// Charges inlined code to the function that holds it. The inlined nodes stay, but no cost is at or under one.
void fold_inlined_frames(profile::Profile& profile);

}  // namespace strobo::analysis
