#pragma once

#include "offline/read/part.h"

namespace strobo::read {

/// Gathers what each host's processes have said of it.
std::vector<profile::Host> hosts_of(std::span<const Image> images);

}  // namespace strobo::read
