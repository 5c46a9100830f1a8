#pragma once

#include "offline/profile/profile.h"

namespace strobo::archive {

/// Throws records::Damage unless every id is in range and every figure is a sound one, so that views need not check.
void validate(const profile::Profile& profile);

/// How many of each thing there are for a cost to refer to.
struct CostBounds {
    size_t nodes = 0, regions = 0, metrics = 0, activities = 0, labels = 0;
};
CostBounds bounds_of(const profile::Profile& profile);
void validate_costs(const std::vector<profile::Cost>& costs, const CostBounds& bounds);

}  // namespace strobo::archive
