#pragma once

#include "offline/analysis/tally.h"

namespace strobo::analysis {

/// The 95% interval of a sum of independent samples whose total is not known either, such as sampled bytes. A sample
/// that the part has missed by chance is taken to weigh `usual_weight`, or as much as its own if that is more.
Interval poisson_interval(const Tally& part, double usual_weight);

}  // namespace strobo::analysis
