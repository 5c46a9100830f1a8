#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "collector/system/architecture.h"
#include "collector/system/clocks.h"

namespace strobo::collector {

/// A blocking call that is under way.
struct OpenWait {
    uintptr_t function;   ///< What was called; 0 when there is no wait.
    Registers registers;  ///< Of the caller; all zero if its frame does not last.
    Nanoseconds began;
    Nanoseconds unplaced_before;
    bool skipped_if_brief;  ///< Its time then stays unattributed, which saves a system call.
};

struct KernelCpuClock {
    Nanoseconds operator()(int tid) const noexcept { return read_clock(thread_clock(tid)); }
};

/// How much of a thread's time off the CPU has been given a place. Times count from the process's start.
/// Signal-safe, and safe to interrupt. For the owning thread, except as the process ends.
template <typename ReadCpuClock>
class BasicOffCpuAccount {
public:
    void start(Nanoseconds now, Nanoseconds cpu_clock) noexcept {
        origin_ = now - cpu_clock;
        read_at_ = now;
        total_ = placed_ = crumbs_ = unplaced_at_sample_ = 0;
        sleeps_ = -1;
        clock_readings = 0;
        wait = {};
    }

    void begin(OpenWait& opened, Nanoseconds now) noexcept {
        // Reading the CPU clock is a system call, and waits can follow each other closely.
        constexpr Nanoseconds kFreshEnough = 200 * kMicrosecond;
        if (now - read_at_ > kFreshEnough) read(now, 0);
        opened.began = now;
        opened.unplaced_before = total_ - placed_.load(std::memory_order_relaxed);
    }

    /// The time to record for the wait. Short ones are sampled: now and then one stands for those before it.
    /// The owner passes no `tid`, which spares the kernel a search.
    Nanoseconds end(const OpenWait& opened, Nanoseconds now, int tid = 0) noexcept {
        constexpr Nanoseconds kTooShortToSleep = 5 * kMicrosecond;
        constexpr Nanoseconds kBrief = 100 * kMicrosecond;
        if (now - opened.began < (opened.skipped_if_brief ? kBrief : kTooShortToSleep) || !read(now, tid)) return 0;
        const Nanoseconds unplaced = total_ - placed_.load(std::memory_order_relaxed);
        const Nanoseconds asleep = std::clamp<Nanoseconds>(unplaced - opened.unplaced_before, 0, now - opened.began);
        place(asleep);
        if (asleep >= kWorthRecording) return asleep;
        crumbs_ += asleep;
        if (crumbs_ < kWorthRecording) return 0;
        crumbs_ -= kWorthRecording;
        return kWorthRecording;
    }

    /// As `begin` or `end` last read it.
    [[nodiscard]] Nanoseconds last_cpu_clock() const noexcept { return read_at_ - total_ - origin_; }

    void place(Nanoseconds asleep) noexcept { placed_.fetch_add(asleep, std::memory_order_relaxed); }

    /// At a sample: the time that the thread has spent waiting for a CPU, if it has not slept since the last one.
    Nanoseconds take_preempted(Nanoseconds now, Nanoseconds cpu_clock, long sleeps) noexcept {
        const Nanoseconds unplaced = now - cpu_clock - origin_ - placed_.load(std::memory_order_relaxed);
        if (std::exchange(sleeps_, sleeps) != sleeps) unplaced_at_sample_ = unplaced;
        const Nanoseconds preempted = unplaced - unplaced_at_sample_;
        if (preempted < 4 * kWorthRecording) return 0;
        place(preempted);
        return preempted;
    }

    /// The innermost one, for the end of the process to settle.
    OpenWait wait;
    /// Each is a system call, and part of what the collector costs.
    uint64_t clock_readings;

private:
    static constexpr Nanoseconds kWorthRecording = 500 * kMicrosecond;

    bool read(Nanoseconds now, int tid) noexcept {
        ++clock_readings;
        const Nanoseconds cpu_clock = ReadCpuClock{}(tid);
        if (cpu_clock < 0) return false;
        total_ = now - cpu_clock - origin_;
        read_at_ = now;
        return true;
    }

    Nanoseconds origin_;
    Nanoseconds read_at_;
    Nanoseconds total_;
    std::atomic<Nanoseconds> placed_;
    Nanoseconds crumbs_;
    Nanoseconds unplaced_at_sample_;
    long sleeps_;
};

using OffCpuAccount = BasicOffCpuAccount<KernelCpuClock>;

}  // namespace strobo::collector
