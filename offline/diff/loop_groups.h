#pragma once

#include "offline/diff/groups.h"

namespace strobo::diff {

/// A group for each loop, and one for the rest of each function. The profile must have loop frames.
Groups loop_groups_of(const analysis::Selection& selection, Groups functions);

}  // namespace strobo::diff
