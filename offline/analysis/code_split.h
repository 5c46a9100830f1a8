#pragma once
// How the selection's figure is split among the kinds of code.

#include <array>

#include "offline/analysis/breakdown.h"

namespace strobo::analysis {

/// Indexed by profile::CodeKind.
using ByKind = std::array<double, profile::kCodeKindNames.size()>;

/// Groups are profile::CodeKinds. It goes with the charges of `selection.as_recorded()`.
Grouping by_kind(const Selection& selection);

/// Adds each group's self figure of the ranking metric to `split`, which has an item for each group.
void add_kinds_by_group(const Selection& selection, const Grouping& grouping, Stacks stacks,
                        std::vector<ByKind>& split);

/// "blas 46%, fft 34%": the largest `most` kinds that have at least `least_share`.
std::string kinds_label(const ByKind& split, size_t most, double least_share);

/// What a share of this metric is a share of: "CPU time", "elapsed time", or an event's name.
std::string share_base_label(const Selection& selection, profile::MetricId metric);

/// The header's line on the kinds of code. Empty where nearly all the time is in one kind that has no more to tell.
std::string code_split_sentence(const Selection& selection);

/// The share of the ranking metric that is in library functions and that --own would give to the user's. Rows such as
/// MPI_Send and [OpenMP barrier] don't count, since they say what the user's code was doing. Nor does a library
/// under a function without a name, which would say less than the library's.
double share_hidden_by_libraries(const Selection& selection);

/// The names of the stripped libraries in which exported functions take a noticeable share from unnamed ones.
std::set<std::string> libraries_shown_by_entry(const Selection& selection);

}  // namespace strobo::analysis
