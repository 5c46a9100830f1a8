#pragma once

#include "offline/machine_code/function.h"

namespace strobo::machine_code {

/// What stands between an innermost cycle and vectors. `loop` is left for the caller to set.
profile::LoopCopy obstacles_in(Function& function, const Cycle& cycle);

}  // namespace strobo::machine_code
