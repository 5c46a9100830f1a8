#pragma once
// What the stack rules know of CPython.

#include "offline/call_tree/stack_rules.h"

namespace strobo::call_tree {

/// Whether it is machine code of CPython's own: in its program or library, or linked into another under its names.
bool is_of_cpython(const profile::Module& module, std::string_view function);

/// Drops the trampolines of `python -X perf`, which repeat Python's frames, and puts a marker for a wait for the GIL.
void apply_python_rules(ShownStack& shown);

}  // namespace strobo::call_tree
