#pragma once
// What profiling cost the program, and what it could not keep, in words for a report's header.

#include "offline/analysis/summary.h"

namespace strobo::analysis {

/// Empty if the cost is not known.
std::string cost_phrase(const Summary& summary);
std::vector<std::string> loss_lines(const Selection& selection, const Summary& summary);

}  // namespace strobo::analysis
