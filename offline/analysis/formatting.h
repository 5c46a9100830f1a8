#pragma once
// Fortran's units and C++'s streams format numbers by the same functions, whether for a file or for a string.

#include <span>

#include "offline/profile/profile.h"

namespace strobo::analysis {

/// Text that is converted more slowly than this has not all come from a file, or gone to one. In bytes a second.
constexpr double kSlowestConversion = 2e6;

/// Where a function of the user's moved too few bytes for its time in those, that time becomes `compute`.
void tell_formatting_from_io(profile::Profile& profile, std::span<const uint32_t> threads);

}  // namespace strobo::analysis
