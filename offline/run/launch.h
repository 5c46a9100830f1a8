#pragma once

#include "offline/run/options.h"

namespace strobo::run {

/// Checks the options and the program, opens the run and replaces this process with the program. Returns only with
/// --report, giving the program's exit status. Throws Refusal.
int launch(const Options& options);

}  // namespace strobo::run
