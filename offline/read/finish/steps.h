#pragma once

#include "offline/read/part.h"

namespace strobo::read {

/// Groups the ranks by their launch, and finds those that are missing. Times already count from the run's start.
/// `images` has one for each process, and `leader` is the first process of the lowest rank, or of the run.
/// A run whose processes don't say which launch they belong to, as in format 1, gets no steps.
void find_steps(const std::vector<Image>& images, const records::Header& leader, profile::Profile& profile);

}  // namespace strobo::read
