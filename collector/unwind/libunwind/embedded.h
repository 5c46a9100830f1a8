#pragma once
// The collector carries its own copy of libunwind, as it does of zstd, so that the program never sees it. No
// distribution has an archive of libunwind that a shared library can link, and having the loader open it would nearly
// double the cost of a brief process. So the build embeds the shared library's bytes, and the first stack walk
// relocates them. All of it is signal-safe, for one thread at a time.

#include <cstdint>
#include <string_view>

namespace strobo::collector {

/// Makes the copy ready to be called, and forgets any state that it had. False if it has an unexpected layout.
bool relocate_libunwind() noexcept;

/// 0 if libunwind has no such symbol.
uintptr_t libunwind_symbol(std::string_view name) noexcept;

/// What libunwind gets in place of a function of libc's.
uintptr_t libc_stand_in(std::string_view name) noexcept;

}  // namespace strobo::collector
