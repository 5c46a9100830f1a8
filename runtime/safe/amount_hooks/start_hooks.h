#pragma once
// What the collector calls, as the program loads, in the libraries that an option puts beside it.

#include <cstdint>

extern "C" {
/// Once, as soon as the collector has started. The libraries have no constructors, which could come too early.
[[gnu::visibility("default")]] void strobo_start_memory_v1() noexcept;
[[gnu::visibility("default")]] void strobo_start_messages_v1() noexcept;
/// For the executable and for each library, which holds `code`: after its relocation and before its constructors.
[[gnu::visibility("default")]] void strobo_prepare_for_messages_v1(uintptr_t code) noexcept;
}
