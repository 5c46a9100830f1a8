#pragma once
// The source that places counted events, by where their counters overflowed. All of it is signal-safe.

#include "collector/sampling/recorder.h"

namespace strobo::collector {

/// Follows an update of the counters. Events that happened in the kernel go to the sample that is being taken at `pc`,
/// if there is one and it has found the thread in a system call.
void record_overflows(Recorder& recorder, uintptr_t pc = 0) noexcept;
/// The same where there is no sample.
void record_overflows(const OwnStack& context, SampledThread& thread, Nanoseconds cpu, Nanoseconds now) noexcept;

/// For the thread that ends the process image. The program that an exec starts inherits its counts.
void record_counts_at_end(Recorder& recorder, const rusage& usage) noexcept;

/// Before the calling thread unloads a module, while addresses still have their meaning. And again afterwards, so that
/// only the overflows of the unloading itself are in doubt.
void collect_overflows_around_unloading() noexcept;

/// Updates the counters and records their overflows, where there is no sample to do that.
void take_counts(const OwnStack& context, SampledThread& thread, const rusage& usage, Nanoseconds cpu,
                 Nanoseconds now) noexcept;

/// Hardware counters count the collector too, and its part can be skipped only once the program's has been taken. Where
/// they take turns, cutting their time into more pieces costs more accuracy than that gains.
bool must_skip_own_counts(const SampledThread& thread) noexcept;

/// Does both for work outside a sample, and skips what is counted for as long as it lives.
class Uncounted {
public:
    Uncounted(const OwnStack& context, SampledThread& thread, Nanoseconds now) noexcept;
    ~Uncounted();
    Uncounted(const Uncounted&) = delete;
    Uncounted& operator=(const Uncounted&) = delete;

private:
    SampledThread* thread_ = nullptr;
};

}  // namespace strobo::collector
