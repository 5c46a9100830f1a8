#pragma once

#include <filesystem>

#include "offline/profile/profile.h"

namespace strobo::read {

struct Options {
    /// Source lines and source text. Without them, a function has one location, or two if it was also inlined.
    /// An archive always has them.
    bool lines = false;
    /// Inlined functions as frames of their own. Without them and `lines`, no DWARF is read. An archive always has
    /// them.
    bool inlined = true;
    /// Shows progress on stderr, if that is a terminal and the reading takes a while.
    bool progress = false;
    /// The address of each frame. It takes several times the memory, so it is only for what needs it, and for archives.
    bool addresses = false;
};

/// Reads an output directory (its newest run), one run's folder, or an archive from `strobo pack`.
/// Damage becomes `run.warnings`. Throws std::runtime_error, with the cause and the way out, if nothing can be read.
profile::Profile load(const std::filesystem::path& path, const Options& options = {});

}  // namespace strobo::read
