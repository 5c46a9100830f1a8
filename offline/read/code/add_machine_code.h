#pragma once

#include "offline/read/code/sampled_code.h"
#include "offline/symbols/binary.h"

namespace strobo::read {

/// Gives the profile the code of all sampled functions, or unless `sampled.is_wanted_whole` only that of those which
/// could get a finding. A profile with addresses also gets the loops of their callers, outside libc and the runtimes.
void add_machine_code(profile::Profile& profile, SampledCode sampled, symbols::Binaries& binaries);

}  // namespace strobo::read
