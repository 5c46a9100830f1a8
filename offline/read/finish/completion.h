#pragma once
// What the whole run means for the costs of one thread. It is worked out from sums alone, so that the costs themselves
// can be elsewhere meanwhile: in a temporary file, or on another rank of strobo-merge.

#include "offline/read/part.h"

namespace strobo::read {

struct Completion {
    double offset = 0;  ///< When its process started. These three are in seconds since the run's start.
    double start = 0, end = 0;
    double cpu_scale = 1;  ///< Makes its samples add up to its CPU time.
    /// The seconds on and off the CPU that nothing was recorded for.
    double unsampled = 0, asleep = 0, queued = 0;
    profile::ActivityId sleep_activity = profile::kCompute, queue_activity = profile::kCompute;
    profile::NodeId unattributed = 0;
    bool helper = false;
    std::vector<profile::Cost> at_start;  ///< The loader's and the collector's.
};

/// Takes a thread's costs as a Part has them, but with the run's ids, and makes them those of the finished profile.
void complete(std::vector<profile::Cost>& costs, const Completion& completion, const Reduction& reduction,
              std::span<const profile::Metric> metrics);

}  // namespace strobo::read
