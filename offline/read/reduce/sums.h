#pragma once

#include "offline/profile/profile.h"

namespace strobo::read {

/// What finishing a run asks about a stack. It follows a profile's call tree as that grows.
class StackTraits {
public:
    explicit StackTraits(const profile::Profile& profile) : profile_(profile) { update(); }
    void update();

    /// Whether it has a frame in one of the user's own modules.
    [[nodiscard]] bool has_own_code(profile::NodeId node) const { return own_code_[node]; }
    /// Whether it ends in MPI_Comm_spawn.
    [[nodiscard]] bool spawns(profile::NodeId node) const { return spawns_[node]; }

private:
    const profile::Profile& profile_;
    std::vector<bool> own_code_, spawns_;
};

/// A thread's costs on one clock, before they are finished.
struct ClockSum {
    double seconds = 0, samples = 0;
};

/// They are whole nanoseconds and are added as such, so that the sum doesn't depend on how they are grouped.
ClockSum sum_on_clock(const std::vector<profile::Cost>& costs, profile::MetricId clock);

/// The stacks of OpenMP workers tell analysis which code is parallel, even those of ranks that are not selected.
inline bool shows_parallel_code(const profile::Thread& thread) { return thread.openmp_number.value_or(0) != 0; }

/// Leaves only the few costs that finishing needs to work out the figures of the whole run.
void keep_only_sums(std::vector<profile::Cost>& costs, const StackTraits& traits);

}  // namespace strobo::read
