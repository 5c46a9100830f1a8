#pragma once
// What decides how long counting lasts: a program, or else a signal.

#include <sys/resource.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "offline/stat/msr/descriptor.h"

namespace strobo::stat {

/// While it lives, signals that would end this process go to the program, or without one end the wait.
class Watch {
public:
    /// Forks a child, unless `command` is empty, and holds it just short of its exec.
    explicit Watch(std::vector<std::string> command);
    ~Watch();
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

    [[nodiscard]] int pid() const { return child_; }
    /// Lets the program start. If it can't, says why on stderr and returns the status that a shell would.
    [[nodiscard]] std::optional<int> release();
    /// True once the program has ended or, without one, a signal has come.
    bool wait_until(std::chrono::steady_clock::time_point deadline);

    /// Of the ended program and the children that it waited for. `ru_maxrss` is 0 if it is not known.
    [[nodiscard]] const std::optional<rusage>& usage() const { return usage_; }
    /// As a shell gives it.
    [[nodiscard]] int status() const;
    /// Dies of the signal that ended the program, if one did.
    void die_alike() const;

private:
    [[noreturn]] void become_program(int gate);
    bool reap(int options);

    std::vector<std::string> command_;
    sigset_t awaited_{}, original_mask_{};
    struct sigaction original_child_action_ {};
    msr::Descriptor gate_;
    int child_ = 0;
    bool released_ = false;
    int wait_status_ = 0;
    rusage before_exec_{};
    std::optional<rusage> usage_;
};

/// Replaces this process with the program. Returns a shell's status if it can't, having said why.
int exec_program(const std::vector<std::string>& command);

}  // namespace strobo::stat
