#pragma once

#include "offline/run/options.h"

namespace strobo::run {

/// Checks the options and the program, opens the run and replaces this process with the program. Returns only with
/// --report, giving the program's exit status. Throws Refusal.
int launch(const Options& options);

/// For the collector, in a launcher that a script has started. `words` are the collector's path, the launcher's, and
/// its command. Replaces this process with the launcher, made to pass the collector on. Throws Refusal.
int forward(const Words& words);

}  // namespace strobo::run
