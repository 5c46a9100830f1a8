#pragma once
// A program that recurses along ever new paths has about as many stacks as samples. Folding bounds their number.

#include <span>

#include "offline/records/recording.h"
#include "offline/records/stack_tree.h"

namespace strobo::records {

/// Stands for frames that folding has left out. No code lies in the first page of memory.
constexpr format::Frame kLostFrames = format::Frame::of(0, 0xfff);

/// Format 1 was released without folding, and keeps every figure that it had.
inline bool may_fold(const Recording& recording) { return !recording.header || recording.header->loading_cost; }

/// Keeps whole the `kept` nodes that have the most time, and those that are `in_use`. Every other stack keeps its outer
/// frames as far as they are common, and the inner ones that decide which function its self time goes to. The frames
/// between are listed once each, in no order, with `[...]` around them. If that still leaves too many stacks,
/// `kLostFrames` takes their place. The ids in `in_use` are renumbered, and the result adds to the new nodes.
StackTree fold_rare_stacks(Recording& recording, size_t kept, std::span<std::vector<uint32_t>* const> in_use,
                           const FrameRoles& role_of);

}  // namespace strobo::records
