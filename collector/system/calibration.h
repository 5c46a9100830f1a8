#pragma once
// Costs that a process can't measure in itself. They were measured from outside, by `scripts/bench calibration`, on the
// machine of docs/reference/performance.md. A report says how much of its cost rests on them.

#include "collector/system/clocks.h"

namespace strobo::collector::calibration {

/// The loader's work on the collector, before its constructor runs.
constexpr Nanoseconds kLoading = 120 * kMicrosecond;
/// The last write, and the kernel's unmapping of the collector's memory.
constexpr Nanoseconds kAfterLastReading = 80 * kMicrosecond;
/// Raising, delivering and returning from a signal: on the tick, and with an interrupt of its own.
constexpr Nanoseconds kTimerSignal = 15 * kMicrosecond;
constexpr Nanoseconds kTaskClockSignal = 55 * kMicrosecond;
/// What any context switch adds, since the wrappers' code has to be fetched again after it.
constexpr Nanoseconds kSwitch = 35;
/// What an open event adds to each of its thread's context switches. A task-clock that is faster than the tick
/// reprograms the CPU's timer each time.
constexpr Nanoseconds kSwitchWithCounters = 1 * kMicrosecond;
constexpr Nanoseconds kSwitchWithSlowClock = 1300;
constexpr Nanoseconds kSwitchWithFastClock = 12 * kMicrosecond;
/// The kernel keeps a thread's perf context once its events have closed, and goes on switching it.
constexpr Nanoseconds kSwitchAfterEvents = 130;
/// A wrapper that only passes a call on, one that times it, and each reading of the CPU clock for that.
/// The first takes a third of this in a tight loop, but more when the call before it slept.
constexpr Nanoseconds kPassedCall = 3;
constexpr Nanoseconds kTimedCall = 70;
constexpr Nanoseconds kSystemCall = 500;
/// Finding the row of a call whose amounts are counted, with a usual depth of stack.
constexpr Nanoseconds kCountedCall = 15;
/// One frame of the walk from where a parallel region is opened.
constexpr Nanoseconds kFrame = 6;
/// What a parallel region adds for each worker, which spins while the opener is in the collector.
constexpr Nanoseconds kJoinedRegion = 400;
/// The kernel's work on a thread's timer and pages, outside our calls.
constexpr Nanoseconds kThreadInKernel = 6 * kMicrosecond;

}  // namespace strobo::collector::calibration
