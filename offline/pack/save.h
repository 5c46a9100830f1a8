#pragma once

#include <string>

#include "offline/profile/profile.h"

namespace strobo::pack {

/// Throws if an archive could not go there. Call it first: reading a large job takes long.
void check_destination(const std::string& path);

/// Writes the archive that `load` reads, to stdout if `path` is "-". Tells the run's warnings on stderr, since this is
/// the last chance to put a missing binary back.
void save(const profile::Profile& profile, const std::string& path);

}  // namespace strobo::pack
