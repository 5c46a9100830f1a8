#pragma once
// What a diff keeps of a run, so that only one profile is in memory at a time.

#include <string>
#include <vector>

#include "offline/analysis/header.h"

namespace strobo::diff {

struct FunctionCosts {
    std::string name, module, build_id;
    std::vector<analysis::Tally> self;  ///< By the run's measures.
    bool unnamed = false, unattributed = false;
};

/// Time, or an event.
struct Measure {
    profile::Metric metric;
    analysis::Tally selected, unfiltered;
    bool total_only = false;  ///< The functions have no share of it.
    bool has_total = true;    ///< False if a filter would need that share.

    [[nodiscard]] bool is_time() const { return metric.is_clock(); }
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
