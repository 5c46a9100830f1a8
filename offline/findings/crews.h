#pragma once

#include "offline/findings/job.h"

namespace strobo::findings {

/// The selected threads, but for helpers, in their lanes and crews. The lanes' figures are left at 0.
std::vector<Crew> crews_of(const analysis::Selection& selection);

}  // namespace strobo::findings
