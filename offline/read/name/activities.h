#pragma once

#include "offline/profile/builder.h"
#include "runtime/safe/format/schema.h"

namespace strobo::read {

/// Tells I/O, waiting for a GPU, queuing and sleep from computing. Time in MPI, in an OpenMP wait or in a GPU's call
/// stays that, on the CPU or off it.
class ActivityRules {
public:
    /// Adds those activities to the profile.
    explicit ActivityRules(profile::Builder& builder);

    /// `by_stack` is what the call tree's rules have made of it.
    [[nodiscard]] profile::ActivityId activity_of(profile::NodeId node, profile::ActivityId by_stack,
                                                  format::Measure measure);

private:
    enum class Use : uint8_t { other, io, text, thread_mpi };
    /// Whether the user's code got there through a function that does I/O, or through GROMACS's MPI for threads.
    Use use_of(profile::NodeId node);

    profile::Builder& builder_;
    const profile::Profile& profile_;
    profile::ActivityId io_, gpu_wait_, queue_, sleep_;
    std::vector<Use> uses_;  ///< By node, as far as they have been asked about.
};

}  // namespace strobo::read
