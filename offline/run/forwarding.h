#pragma once
// `strobo run -- mpirun ...`: a rank on another host has only the variables that its launcher sends there.

#include <filesystem>

#include "offline/run/options.h"

namespace strobo::run {

/// True if `program`, a path, starts ranks.
bool is_launcher(const std::filesystem::path& program);

/// Changes a launcher's `command`, or our environment, so that every rank gets the collector and its variables.
void forward_variables(const std::filesystem::path& program, const std::filesystem::path& collector, Words& command);

}  // namespace strobo::run
