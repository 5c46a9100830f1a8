#pragma once
// The collector and the libraries that an option has loaded beside it, among the others. Nothing here calls into
// another library, so it works before any constructor has run.

#include <cstdint>
#include <string_view>

namespace strobo::collector {

/// A tracer or a sanitizer that stands in for a function of libc's may not work until its constructor has run. So the
/// functions that these libraries call as they start are bound to libc's own. Only the first call does anything.
void bind_own_calls_to_libc() noexcept;

/// The address of a function that one of them exports, or 0.
uintptr_t find_in_own_libraries(std::string_view name) noexcept;
/// The same for libc.
uintptr_t find_in_libc(std::string_view name) noexcept;

/// Whether the program has a library whose file name starts so. For the start, when none can be unloaded.
bool has_library(std::string_view start) noexcept;

}  // namespace strobo::collector
