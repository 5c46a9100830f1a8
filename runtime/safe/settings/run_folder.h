#pragma once
// Where a run's files go. The first process of a run, or of each rank, opens the run; its descendants inherit it.

#include <span>

#include "runtime/safe/settings/settings.h"

namespace strobo::settings {

constexpr char kRunVariable[] = "STROBO_RUN";

struct RunFolder {
    char path[PATH_MAX] = "";  ///< Absolute: OUTPUT/run-*.
    /// The process that opened the run, and its CPU clock in nanoseconds as it handed over to the program.
    int opener_pid = 0;
    uint64_t opener_cpu = 0;
};

/// False if this process has to open a run of its own.
bool inherited_run(char** environment, RunFolder& run) noexcept;

/// Creates the folder, or joins the one that the job's other ranks use, and never that of an earlier run.
/// Tells the user about a default directory, once a job, on stderr.
Problem open_run(char** environment, const Settings& settings, std::string_view program, RunFolder& run) noexcept;

/// Writes the NAME=VALUE entry that makes `inherited_run` find `run`.
void describe_run(const RunFolder& run, std::span<char, PATH_MAX + 64> entry) noexcept;

/// The path of this host's files in the run, without their suffix. No other host or user has the same. Signal-safe.
void host_file_stem(const RunFolder& run, std::span<char, PATH_MAX> stem) noexcept;

/// Opens one of this host's files, and makes it if need be, as it may the folders above it. Returns the descriptor or
/// -errno. Signal-safe.
long open_host_file(std::string_view stem, std::string_view suffix, int flags, bool makes_folders = false) noexcept;

}  // namespace strobo::settings
