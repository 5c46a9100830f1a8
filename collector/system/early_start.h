#pragma once
// When the collector can start. A library that stands in for a function of libc's may not work until its constructor
// has run, so nothing here calls any.

#include <cstdint>
#include <string_view>

namespace strobo::collector {

/// libc has set `environ` once it is ready, and only the main thread can be the first to be sampled.
bool is_time_for_early_start() noexcept;
/// False if strobo's libraries would call such a stand-in.
bool can_start_before_constructors() noexcept;
/// Whether the executable will call the collector's `__gmon_start__`, which is after every library's constructors.
bool program_calls_start_hook() noexcept;
bool is_in_program(uintptr_t code) noexcept;
/// A function of a library that an option has loaded beside the collector, or 0.
uintptr_t find_in_own_libraries(std::string_view name) noexcept;

}  // namespace strobo::collector
