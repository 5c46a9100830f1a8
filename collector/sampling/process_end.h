#pragma once
// Turning every table into blobs while the process can still do so. All of it is signal-safe, and does nothing in the
// child of a vfork.

namespace strobo::collector {

void finish_for_exit() noexcept;
bool process_has_exited() noexcept;

/// Surrounds an exec. If that returns, it has failed, and sampling goes on.
class FinishedForExec {
public:
    FinishedForExec() noexcept;
    ~FinishedForExec();
    FinishedForExec(const FinishedForExec&) = delete;
    FinishedForExec& operator=(const FinishedForExec&) = delete;

private:
    bool finished_ = false;
};

void forget_ending_after_fork() noexcept;

}  // namespace strobo::collector
