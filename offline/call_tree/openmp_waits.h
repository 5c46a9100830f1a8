#pragma once
// Whether a stack is a wait in an OpenMP runtime. Stacks are outermost first, and without the collector's frames.

#include <span>

#include "offline/call_tree/stack_rules.h"

namespace strobo::call_tree {

/// Where the frames begin that are all the OpenMP runtime's or the C library's.
size_t end_of_work(std::span<const Call* const> calls);

/// `state` is what the collector was told. Where that is nothing, the names of the frames can tell.
format::OpenMpState openmp_wait_of(std::span<const Call* const> calls, format::OpenMpState state);

}  // namespace strobo::call_tree
