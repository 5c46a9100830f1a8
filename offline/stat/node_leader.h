#pragma once

#include "runtime/safe/settings/settings.h"

namespace strobo::stat {

/// True for one rank of a job on each node, and for a process that is no rank.
bool first_on_node(const settings::Placement& placement);

}  // namespace strobo::stat
