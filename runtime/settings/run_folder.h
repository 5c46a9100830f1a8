#pragma once
// Where a run's files go. The first process of a run, or of each rank, opens the run; its descendants inherit it.

#include <span>

#include "runtime/settings/settings.h"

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

/// Creates the calling process's empty .blobs file, under a name that no other process on any host has, and returns 0
/// or an errno. A rank's opener takes over the file that it claimed its rank with. `pid` is the caller's.
/// Signal-safe, and takes no descriptor.
int create_process_file(const RunFolder& run, const Placement& placement, int pid,
                        std::span<char, PATH_MAX> path) noexcept;

}  // namespace strobo::settings
