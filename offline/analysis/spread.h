#pragma once
// How a figure varies among the ranks or threads that share the work.

#include <functional>
#include <vector>

#include "offline/analysis/selection.h"

namespace strobo::analysis {

/// Of two owners whose figures differ only by rounding, the first is named, in whatever order the costs were added up.
constexpr bool is_clearly_below(double value, double other) { return value < other * (1 - 1e-10); }

/// An owner that has none of the figure counts as 0.
struct Spread {
    double min = 0, mean = 0, max = 0;
    uint32_t min_owner = 0, max_owner = 0;  ///< Ranks, or indexes into the profile's threads.
    std::optional<uint32_t> step;           ///< That of the owners that were compared.
};

/// A rank, or one thread.
struct Owner {
    uint32_t id;
    std::vector<uint32_t> threads;
    std::optional<uint32_t> step;
};

/// These list the owners of one step together. Two steps' ranks of one number are two owners.
std::vector<Owner> ranks_of(const Selection& selection);
/// Without their helper threads.
std::vector<Owner> working_ranks_of(const Selection& selection);
/// Of each step: the OpenMP threads if there are several, and otherwise every thread with a real share of the work.
std::vector<Owner> workers_of(const Selection& selection);
/// Whether imbalance is looked for among ranks rather than threads: whether a step has several.
bool compares_ranks(const Selection& selection);

/// By group. `group_of` gives a charge's group, or a number past the last to leave it out. Owners are compared
/// only within a step: of those that have several owners, the one that has the most of the group's figure.
std::vector<Spread> spreads(const Selection& selection, const std::vector<Owner>& owners, profile::MetricId metric,
                            size_t groups, const std::function<uint32_t(const Charge&)>& group_of);

}  // namespace strobo::analysis
