#pragma once
// A program that recurses along ever new paths has about as many stacks as samples. Folding bounds their number.

#include <span>

#include "offline/records/recording.h"
#include "offline/records/stack_tree.h"

namespace strobo::records {

/// Keeps whole the `kept` nodes that have the most time, and those that are `in_use`. Every other stack keeps its outer
/// frames as far as they are common, and the inner ones that decide which function its self time goes to. The frames
/// between are listed once each, in no order, with `[...]` around them. If that still leaves too many stacks, they
/// are left out. The ids in `in_use` are renumbered, and the result adds to the new nodes.
StackTree fold_rare_stacks(Recording& recording, size_t kept, std::span<std::vector<uint32_t>* const> in_use,
                           const FrameRoles& role_of);

}  // namespace strobo::records
