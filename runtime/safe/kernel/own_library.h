#pragma once

#include <span>

// The linker's names for the two ends of the library that uses them.
extern "C" {
[[gnu::visibility("hidden")]] extern const char strobo_library_start[] asm("__ehdr_start");
[[gnu::visibility("hidden")]] extern const char strobo_library_end[] asm("_end");
}

namespace strobo {

/// The code and the data of the calling library. Signal-safe.
inline std::span<const char> own_library() noexcept { return {strobo_library_start, strobo_library_end}; }

}  // namespace strobo
