#pragma once
// Dozens of libc's functions print to stderr by themselves, and some of them flush stdout. They have no wrappers: an
// export named `error`, `err` or `warn` would take the place of a library's variable of that name. Instead, if the
// kernel has counted writes that no wrapper saw, the files that those may have gone to lose their figures. Signal-safe.

#include <array>
#include <atomic>

#include "collector/files/file_names.h"

namespace strobo::collector {

/// Some of the labels are empty.
using StandardFiles = std::array<format::Label, 16>;

/// Set once the program has let libc parse its options, of which --help prints to stdout.
inline constinit std::atomic<bool> libc_may_print_help{false};

/// Before these descriptors are closed or replaced.
void remember_standard_files(unsigned first, unsigned last) noexcept;
/// The files that libc may have written to by itself, so far.
StandardFiles files_of_unseen_writes(const OwnStack& context) noexcept;
/// In a forked child, whose labels are new.
void forget_standard_files() noexcept;

}  // namespace strobo::collector
