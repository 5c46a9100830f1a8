#pragma once
// Reading a run's directory is a line of stages, with a folder each:
//
//   find/     lists the run's files, one for each host. offline/records decodes them, a process at a time.
//   weigh/    settles which samples to trust, and what each stands for.
//   reduce/   leaves out what the report won't look at.
//   name/     turns addresses into functions, and adds the process to a Part.
//   source/   finds the text of the source files.
//   finish/   works out what takes all processes: the run's start, its steps, and the time that no sample covers.
//
// An archive has been through these already, and unpack/ only reduces it.

#include <filesystem>
#include <stdexcept>

#include "offline/profile/profile.h"
#include "offline/read/reduce/needs.h"

namespace strobo::read {

struct Options {
    /// Source lines and source text. Without them, only the calls that the user's code makes to other modules have
    /// lines. An archive always has them.
    bool lines = false;
    /// Inlined functions as frames of their own. Without them and `lines`, no DWARF is read. An archive always has
    /// them.
    bool inlined = true;
    /// Shows progress on stderr, if that is a terminal and the reading takes a while.
    bool progress = false;
    /// The address of each frame. It takes several times the memory, so it is only for what needs it, and for archives.
    bool addresses = false;
    Needs needs;
    /// The machine code of every sampled function, which `addresses` implies. Otherwise, only that of the few hottest
    /// that the user built.
    bool machine_code = false;
    bool addresses_if_small = false;  ///< Turns `addresses` on for a run whose files take only a few megabytes.
};

/// Reads an output directory (its newest run), one run's folder, or an archive from `strobo pack`.
/// Damage becomes `run.warnings`. Throws std::runtime_error, with the cause and the way out, if nothing can be read.
profile::Profile load(const std::filesystem::path& path, const Options& options = {});

/// What to say in the place of std::bad_alloc.
std::runtime_error out_of_memory(const std::filesystem::path& path);

}  // namespace strobo::read
