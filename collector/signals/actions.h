#pragma once
// The program's signal actions, as it set them. All of it is signal-safe.

#include "collector/signals/sample_signal.h"

namespace strobo::collector {

using SetAction = int (*)(int, const struct sigaction*, struct sigaction*);

/// As sigaction. `next` sets every action but that of our signal.
int change_program_action(int number, const struct sigaction* action, struct sigaction* before,
                          SetAction next) noexcept;

/// What the program had installed, where the kernel says that it is `real`.
sighandler_t program_handler(int number, sighandler_t real) noexcept;

/// The kernel delivers all pending signals at once, so a sample of its work on a fault or on another signal finds the
/// thread at the start of that signal's handler. This returns the place that the thread was really at.
const ucontext_t& place_before_deliveries(const ucontext_t& context) noexcept;

/// While it lives, the kernel has the program's mask and action for our signal, as a new program should inherit them.
class InheritableSignalState {
public:
    InheritableSignalState() noexcept;
    ~InheritableSignalState();
    InheritableSignalState(const InheritableSignalState&) = delete;
    InheritableSignalState& operator=(const InheritableSignalState&) = delete;

private:
    bool blocked_ = false;
    bool ignored_ = false;
};

}  // namespace strobo::collector
