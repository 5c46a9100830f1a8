#pragma once
// Whether the program believes that it has blocked our signal. All of it is signal-safe.

#include "collector/signals/sample_signal.h"

namespace strobo::collector {

/// Takes our signal out of the calling thread's real mask. The program's has it if `inherited`, or if the real one did.
void adopt_mask(bool inherited) noexcept;

/// Called as our signal becomes blocked for real on the calling thread, and as that ends. The thread's clock must be
/// silent meanwhile, or the program would find its signals pending.
using RealBlockHook = void (*)(bool blocked) noexcept;
inline constinit RealBlockHook on_real_block = nullptr;

/// As the system call: returns 0 or -errno.
long change_program_mask(int how, const SignalSet* set, SignalSet* before) noexcept;
/// For a program that goes past libc to the system call: it means to keep every handler out, ours included.
long change_program_mask_for_real(int how, const SignalSet* set, SignalSet* before) noexcept;

bool program_blocks_sample_signal(SignalSet real_mask) noexcept;
/// What a thread created now inherits. It mostly takes no system call.
bool program_blocks_sample_signal() noexcept;

/// For a signal of the program's that arrived while the program had it blocked: makes it pending again, and blocks it
/// for real when the handler returns. The thread has no samples until the program takes the signal.
void park_signal(const siginfo_t& info, ucontext_t& context) noexcept;
/// After the program has taken a pending signal by other means than a handler.
void end_real_block() noexcept;

/// Surrounds a call such as sigsuspend, which replaces the mask while it waits.
class TemporaryMask {
public:
    explicit TemporaryMask(const sigset_t* mask) noexcept;
    ~TemporaryMask();
    TemporaryMask(const TemporaryMask&) = delete;
    TemporaryMask& operator=(const TemporaryMask&) = delete;

private:
    bool outer_;
};

}  // namespace strobo::collector
