#pragma once
// Changes to our own environment, which the program inherits. The user's values stay in force.

#include <filesystem>
#include <string>

#include "offline/run/options.h"

namespace strobo::run {

/// Empty if it is unset.
std::string value_of(const std::string& name);
void set_variable(const std::string& name, const std::string& value);

/// `list`, a value for LD_PRELOAD, with `collector` and the libraries that the settings ask for, in place of any other
/// copies of them.
std::string with_collector(std::string_view list, const std::filesystem::path& collector);
/// Sets LD_PRELOAD, and what programs need in order to run with the collector as they do without it.
void preload(const std::filesystem::path& collector);

/// Has the event list checked and resolved, so that the program's processes need not. Throws Refusal.
void plan_events(const std::string& list);

/// The names of the variables that the collector depends on, of those that are set.
Words collector_variables();

/// For exec. It points into `words`.
std::vector<char*> argument_vector(const Words& words);

}  // namespace strobo::run
