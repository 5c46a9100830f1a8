#pragma once
// The source that places counted events, by where their counters overflowed. All of it is signal-safe.

#include "collector/sampling/recorder.h"

namespace strobo::collector {

/// Follows an update of the counters. `here` is where the events go that happened in the kernel.
void record_overflows(Recorder& recorder, format::Frame here) noexcept;

/// For the thread that ends the process image. The program that an exec starts inherits its counts.
void record_counts_at_end(Recorder& recorder, const rusage& usage) noexcept;

/// Before the calling thread unloads a module, while addresses still have their meaning. And again afterwards, so that
/// only the overflows of the unloading itself are in doubt.
void collect_overflows_around_unloading() noexcept;

/// Keeps the collector's own work on this thread out of its hardware counts, for as long as it lives. As in a sample,
/// counters that take turns are left alone.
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
