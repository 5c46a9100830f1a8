#pragma once

#include "collector/system/clocks.h"

namespace strobo::collector {

/// What starting afresh has cost a forked child.
inline constinit long faults_in_fork_handler = 0;

/// Moves the process's start back to where `strobo run` started it, so that loading is part of its elapsed time.
void count_from_launch() noexcept;

/// Gives the run's variable the value that it has in every other process, since programs compare environments. Once, at
/// the start.
void clear_hand_over() noexcept;

/// Surrounds the last steps before an exec. A child that only forked to exec leaves no record, so the run's variable
/// tells the next program what the collector has used. Signal-safe, and idle in the child of a vfork.
class ExecHandOver {
public:
    explicit ExecHandOver(char* const* environment) noexcept;
    /// Puts the program's own entry back, since the exec has failed.
    ~ExecHandOver();
    ExecHandOver(const ExecHandOver&) = delete;
    ExecHandOver& operator=(const ExecHandOver&) = delete;

    /// Whether the next program goes to another profile, as that of a `strobo run` within this one does.
    [[nodiscard]] bool leaves_run() const noexcept { return leaves_run_; }
    /// Comes when the profile is finished.
    void write() noexcept;

private:
    char** place_ = nullptr;
    char* theirs_ = nullptr;
    bool leaves_run_ = false;
    Nanoseconds began_ = 0;
    long faults_before_ = 0;
};

}  // namespace strobo::collector
