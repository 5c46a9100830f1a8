#pragma once
// An exec keeps a process's CPU clock and counts, so an image's own begin where those of the one before it ended.

#include "offline/read/finish/completion.h"

namespace strobo::read {

/// Gives each image its CPU time, and its main thread what came before sampling began and what the collector used.
void share_process_clocks(std::span<const Image> images, profile::Profile& profile, std::span<Completion> completions);

}  // namespace strobo::read
