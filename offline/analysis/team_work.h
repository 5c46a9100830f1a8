#pragma once
// What an OpenMP team's threads did inside its regions, as opposed to the serial code between them.

#include <vector>

#include "offline/analysis/peers.h"

namespace strobo::analysis {

inline bool is_work(const profile::Profile& profile, profile::ActivityId activity) {
    return profile.activities[activity].role == profile::Activity::Role::work;
}

inline bool is_queuing(const profile::Profile& profile, profile::ActivityId activity) {
    return profile.activities[activity].role == profile::Activity::Role::queuing;
}

/// Which stacks are known to lie in a parallel region, by node.
struct RegionNodes {
    RegionNodes() = default;
    explicit RegionNodes(const profile::Profile& profile);

    std::vector<bool> named;   ///< Under a function that is named as a region's body.
    std::vector<bool> inside;  ///< Those, and the ones at or under a place where a worker was sampled.
};

/// Seconds at OpenMP's barriers and locks, but not those between regions.
double seconds_held_up(const Selection& selection, const Owner& place);

/// The opener is the thread that starts a team's regions. Some of its stacks lie in a region without showing it, since
/// a region's body has no name in a stripped program, and no frame if it ends in a jump. These are the shares of its
/// work outside the known nodes that are estimated to be of that kind.
struct SharesInRegions {
    double with_stack = 1, without_stack = 1;
};

SharesInRegions shares_in_regions(const Selection& selection, const Peers& team, const Owner& opener,
                                  const RegionNodes& regions);

}  // namespace strobo::analysis
