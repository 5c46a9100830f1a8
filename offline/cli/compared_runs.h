#pragma once
// What `diff` and `scaling` share.

#include "offline/cli/view_options.h"
#include "offline/diff/run_costs.h"

namespace strobo::cli {

/// Adds `--by`.
void declare_grouping(CLI::App& command, ViewOptions& options);

/// Reads one profile at a time. Throws if a run is named twice.
std::vector<diff::RunCosts> costs_of_runs(const std::vector<std::string>& paths, const ViewOptions& options);

}  // namespace strobo::cli
