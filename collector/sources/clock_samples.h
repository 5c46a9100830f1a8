#pragma once
// The source that samples CPU time, on the signals of a thread's clocks. All of it is signal-safe.

#include "collector/sampling/recorder.h"

namespace strobo::collector {

/// The SampleHandler.
bool handle_sample_signal(const siginfo_t& info, const ucontext_t& interrupted) noexcept;

/// The part of a sample that follows the reading of the clocks and counters. True if the stack was too deep to keep.
bool record_sample(Recorder& recorder, const Registers& registers, Weight weight, const rusage* usage,
                   Nanoseconds cpu) noexcept;

/// A thread can keep missing the tick, and then no signal comes to say so. The calls that make it do so, those that
/// sleep or read the CPU clock, call this. It needs little stack, keeps errno, and mostly only compares two times.
void help_if_timer_is_late(SampledThread& thread, Nanoseconds now) noexcept;

}  // namespace strobo::collector
