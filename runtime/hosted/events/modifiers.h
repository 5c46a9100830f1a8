#pragma once
// The letters that perf takes after an event's name or a group's closing brace, as in `cycles:up`.

#include <string>
#include <string_view>

#include "runtime/hosted/events/event.h"

namespace strobo::events {

/// Whether each letter is one of perf's modifiers. `U` and `K` pass for `u` and `k`.
bool are_modifiers(std::string_view letters);

/// Takes the modifiers off the end of a name, and returns them. They follow a colon, or the end of `pmu/terms/`.
std::string take_modifiers(std::string& name);

/// The name with these modifiers besides its own.
std::string add_modifiers(std::string name, std::string_view letters);

/// False for an event that always counts both modes, such as context switches.
bool can_count_one_mode(const Event& event);

/// Throws EventError for letters that ask for what can't be counted. `name` is for the message.
void apply_modifiers(std::string_view letters, std::string_view name, Event& event);

}  // namespace strobo::events
