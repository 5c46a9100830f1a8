#pragma once
// What a diff keeps of a run, so that only one profile is in memory at a time.

#include <string>
#include <vector>

#include "offline/analysis/summary.h"

namespace strobo::diff {

struct FunctionCosts {
    std::string name, module, build_id;
    std::vector<analysis::Tally> self;  ///< By the run's measures.
};

/// Time, or an event.
struct Measure {
    std::string event;  ///< Empty for time.
    bool by_deltas = false;
    analysis::Tally selected, unfiltered;
    bool total_only = false;  ///< The functions have no share of it.
    bool has_total = true;    ///< False if a filter would need that share.
};

struct RunCosts {
    std::string label;  ///< As the user named it.
    bool wall_clock = false;
    double seconds = 0;  ///< From start to end.
    size_t ranks = 0;    ///< Of its largest step.
    bool steps_differ_in_size = false;
    std::vector<Measure> measures;  ///< Time comes first.
    std::vector<FunctionCosts> functions;
    std::vector<std::string> warnings;  ///< Whatever makes its figures too low.
};

RunCosts costs_of(const analysis::Selection& selection, const std::string& label);

}  // namespace strobo::diff
