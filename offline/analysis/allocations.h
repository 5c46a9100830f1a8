#pragma once
// The bytes that --memory has sampled, by the function that asked for them.

#include "offline/analysis/memory.h"

namespace strobo::analysis {

struct Allocations {
    /// By function. Those held are one process's, at its peak. Those allocated are all selected processes'.
    std::vector<Tally> held, allocated;
    Tally all_held, all_allocated;
    std::optional<uint32_t> process;  ///< That which held the most. Missing if the filters leave out its peak.
};

/// Missing for a run without --memory.
std::optional<Allocations> allocations_of(const Selection& selection);

/// The 95% interval of the bytes in a `part` of the `whole`. Even where all that was seen is exact, a few small blocks
/// may have escaped the sample.
Interval interval_of_allocated(const Tally& part, const Tally& whole);

/// That of a function's bytes at the peak.
Interval interval_of_held(const Allocations& all, profile::FunctionId function);

}  // namespace strobo::analysis
