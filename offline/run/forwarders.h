#pragma once
// For each kind of launcher, a function from its arguments to those that also give the ranks our variables. Each may
// change our environment too.

#include <filesystem>

#include "offline/run/launch_line.h"
#include "offline/run/rank_variables.h"

namespace strobo::run {

/// `launcher` is its real path.
Words forward_by_open_mpi(const std::filesystem::path& launcher, const RankVariables& ours, const Words& arguments);
Words forward_by_hydra(const std::filesystem::path& launcher, const RankVariables& ours, const Words& arguments);
Words forward_by_srun(const RankVariables& ours, const Words& arguments);
/// Takes it that the launcher sends its whole environment, and knows the options that set a variable in most of them.
Words forward_by_any_launcher(const RankVariables& ours, const Words& arguments);

}  // namespace strobo::run
