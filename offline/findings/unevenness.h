#pragma once
// Why ranks or threads waited for each other: what the others were running meanwhile. It compares work, and never
// elapsed time, so that the wait for a CPU is not taken for a rank's own slowness.

#include "offline/findings/job.h"

namespace strobo::findings {

/// A cause of waiting in one crew.
struct Delay {
    double seconds = 0;  ///< What mending it could save the crew.
    std::optional<Place> place;
    std::string text, advice;
    Scope scope;
};

struct Unevenness {
    Delay serial, imbalance;
    /// The most of the ranks' mean wait that uneven work may explain, whether or not that is sure enough to report.
    double explained_wait = 0;
    double wait_by_turns = 0;  ///< The part of that in which the slowest rank changed over time.
};

/// By crew. All are even if filters hide a part of the job.
std::vector<Unevenness> unevenness_of(const Job& job);

/// The delay of the crew that lost most by it, together with those of other crews in the same function.
std::optional<Finding> worst_delay(const Job& job, const std::vector<Delay>& by_crew, const char* cause,
                                   double least_share = kLeastShare);

/// The lane of each rank that has the most work.
std::vector<const Lane*> busiest_of_each_rank(const Crew& crew);

}  // namespace strobo::findings
