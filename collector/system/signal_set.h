#pragma once
// Signal masks as the kernel has them. All of it is signal-safe.

#include <csignal>
#include <cstdint>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {

using SignalSet = uint64_t;

constexpr SignalSet signal_bit(int number) noexcept { return SignalSet{1} << (number - 1); }

/// The part of libc's set that the kernel uses.
inline unsigned long& bits_of(sigset_t& set) noexcept { return set.__val[0]; }
inline SignalSet bits_of(const sigset_t& set) noexcept { return set.__val[0]; }

/// Returns the mask that it replaced.
inline SignalSet change_real_mask(int how, SignalSet set) noexcept {
    SignalSet before = 0;
    raw_call(SYS_rt_sigprocmask, how, &set, &before, sizeof set);
    return before;
}

class AllSignalsBlocked {
public:
    AllSignalsBlocked() noexcept : before_(change_real_mask(SIG_BLOCK, ~SignalSet{0})) {}
    ~AllSignalsBlocked() { change_real_mask(SIG_SETMASK, before_); }
    AllSignalsBlocked(const AllSignalsBlocked&) = delete;
    AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;

private:
    SignalSet before_;
};

}  // namespace strobo::collector
