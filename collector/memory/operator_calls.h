#pragma once
// C++'s operators new and delete. They need wrappers only where an allocator such as jemalloc defines them, since the
// C++ runtime's call malloc and free. Anywhere else the wrappers would do harm: in a program such as Python they would
// take the place of a plugin's own operators. So they are withdrawn there. The exception is a program that starts with
// libstdc++'s: the two that its others end in are stood in for, which saves each call the jump that malloc's wrapper
// adds.

namespace strobo::memory {

/// Once, as the library starts.
void settle_operators() noexcept;

}  // namespace strobo::memory
