#pragma once
// A step is one launch of ranks: one mpirun or srun of a script, or the workers of one MPI_Comm_spawn.

#include <optional>
#include <string>

#include "offline/profile/profile.h"

namespace strobo::analysis {

/// Missing if the thread is no rank's.
inline std::optional<uint32_t> step_of(const profile::Profile& profile, uint32_t thread) {
    return profile.processes[profile.threads[thread].process].step;
}

/// Whether a rank's number needs its step's to say which rank it is.
inline bool has_several_steps(const profile::Profile& profile) { return profile.run.steps.size() > 1; }

/// From what the user typed. Throws, saying which steps there are, if it isn't one of them.
uint32_t step_numbered(const profile::Profile& profile, const std::string& text);

/// Puts all ranks of a profile that has no steps, as in format 1, into one. True if there were any.
bool make_one_step_if_none(profile::Profile& profile);

/// Gives the run that step's command, launcher, size and missing ranks.
void describe_run_by_step(uint32_t step, profile::Run& run);

}  // namespace strobo::analysis
