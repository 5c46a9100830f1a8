#pragma once
// The signal that drives sampling. The program keeps the use of it: this folder shows the program the action, mask and
// signal stack that it set, while the kernel has ours. All of it is signal-safe.

#include <ucontext.h>

#include "collector/system/contexts.h"
#include "collector/system/signal_set.h"

namespace strobo::collector {

/// The kernel never sends it and hardly a program does. Unlike a real-time signal, it takes no number from the
/// program's range and can't fill the queue.
inline constinit int sample_signal = SIGSTKFLT;
inline constinit SignalSet sample_bit = signal_bit(SIGSTKFLT);

/// gdb doesn't know that signal, so it stops at each and can't pass it on. Under a debugger this takes one that gdb
/// passes on in silence. Once, before any clock starts.
void choose_sample_signal(const FileAccess& access) noexcept;

/// Runs with all signals blocked. Returns false if the signal is not from one of our clocks.
using SampleHandler = bool (*)(const siginfo_t& info, const ucontext_t& context) noexcept;

void take_sample_signal(SampleHandler handler) noexcept;

}  // namespace strobo::collector
