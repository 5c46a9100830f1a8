#pragma once

#include "offline/profile/machine_code.h"

namespace strobo::archive {

/// Whether it keeps the promises of machine_code.h that its readers rely on.
bool is_consistent(const profile::MachineCode& code);

}  // namespace strobo::archive
