#pragma once

#include "offline/read/part.h"

namespace strobo::read {

/// Gathers what each host's processes have said of it.
std::vector<profile::Host> hosts_of(std::span<const Image> images);

/// Those of the busiest process that has the `leader`'s rank, or like it has none. A script may set them for its
/// program.
std::vector<std::string> variables_of_job(std::span<const Image> images, const profile::Profile& profile,
                                          const records::Header& leader);

}  // namespace strobo::read
