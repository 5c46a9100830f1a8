#pragma once

#include "offline/symbols/binary.h"

namespace strobo::read {

/// Says which binaries lost their names, and why. Call it once their addresses have been named.
void add_binary_warnings(profile::Run& run, const std::vector<const symbols::Binary*>& binaries);

}  // namespace strobo::read
