#pragma once
// Where a run's files go. The first process of a run, or of each rank, opens the run; its descendants inherit it.

#include <span>

#include "runtime/safe/settings/settings.h"

namespace strobo::settings {

constexpr char kRunVariable[] = "STROBO_RUN";

/// The process that opened the run. Times are in nanoseconds.
struct Opener {
    int64_t pid;
    int64_t cpu;           ///< Its CPU clock as `strobo run` handed over to the program; 0 if the collector opened it.
    int64_t children_cpu;  ///< What the children that it had waited for by then had used.
};

/// What strobo has used in a process before an exec, where no record says so. The kernel's counts last through the
/// exec, and the next program must not be charged with these.
struct HandOver {
    int64_t pid;
    int64_t collector_cpu;  ///< In nanoseconds.
    int64_t minor_faults, major_faults, switches;
    int64_t launch_time;  ///< When `strobo run` started the program, since 1970; 0 in any other process.
};

struct RunFolder {
    Opener opener{};
    HandOver hand_over{};
    char path[PATH_MAX] = "";  ///< Absolute: OUTPUT/run-*.
};

/// NAME=VALUE.
using RunEntry = char[PATH_MAX + 224];

/// The calling process, with no `cpu`. Signal-safe.
Opener opener_from_now() noexcept;

/// False if this process has to open a run of its own. Signal-safe.
bool inherited_run(char** environment, RunFolder& run) noexcept;

/// Creates the folder, or joins the one that the job's other ranks use, and never that of an earlier run.
/// Tells the user about a default directory, once a job, on stderr.
Problem open_run(char** environment, const Settings& settings, std::string_view program, RunFolder& run) noexcept;

/// Writes the entry that makes `inherited_run` find `run`. Signal-safe.
void describe_run(const RunFolder& run, RunEntry& entry) noexcept;

/// The path of this host's files in the run, without their suffix. No other host or user has the same. Signal-safe.
void host_file_stem(const RunFolder& run, std::span<char, PATH_MAX> stem) noexcept;

/// Opens one of this host's files, and makes it if need be, as it may the folders above it. Returns the descriptor or
/// -errno. Signal-safe.
long open_host_file(std::string_view stem, std::string_view suffix, int flags, bool makes_folders = false) noexcept;

}  // namespace strobo::settings
