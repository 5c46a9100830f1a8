#pragma once
// Why the threads of OpenMP teams waited: for serial code, for a lock, or for uneven work.

#include "offline/analysis/team_work.h"
#include "offline/findings/unevenness.h"

namespace strobo::findings {

/// `regions` is filled in when it is first needed.
Unevenness in_teams(const Job& job, const Crew& crew, std::optional<analysis::RegionNodes>& regions);

/// The OpenMP threads among one process's lanes, with the opener first. Empty unless they are one team, which does
/// nearly all of the process's work.
std::vector<const Lane*> team_among(std::span<const Lane> lanes);

}  // namespace strobo::findings
