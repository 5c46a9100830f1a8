#pragma once
// Calls that map anonymous memory or move the break. They never look a function up themselves: a program's own malloc
// makes them with its lock held, and dlsym may allocate. So they go straight to the kernel until the library has
// started.

namespace strobo::memory {

/// Once, as the library starts.
void find_mapping_functions() noexcept;

}  // namespace strobo::memory
