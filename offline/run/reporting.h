#pragma once
// --report: we stay as the program's parent.

#include <functional>

#include "runtime/safe/settings/run_folder.h"

namespace strobo::run {

/// Calls `start`, which execs or returns an exit status, in a child. Passes signals on to it, prints the report of
/// `run` once it has ended, and then ends as it did.
int run_then_report(const std::function<int()>& start, const settings::RunFolder& run, bool in_job);

}  // namespace strobo::run
