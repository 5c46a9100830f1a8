#pragma once

#include "offline/profile/profile.h"

namespace strobo::archive {

/// Throws records::Damage unless every id is in range and every figure is a sound one, so that views need not check.
void validate(const profile::Profile& profile);

}  // namespace strobo::archive
