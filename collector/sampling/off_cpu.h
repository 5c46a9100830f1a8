#pragma once

#include <algorithm>
#include <atomic>
#include <utility>

#include "collector/system/architecture.h"
#include "collector/system/clocks.h"

namespace strobo::collector {

enum class WaitKind : uint8_t {
    usual,
    skipped_if_brief,  ///< Its time then stays unattributed, which saves a system call.
    yield,
    poll,   ///< For one of several descriptors, with a time limit that may be 0.
    nap,    ///< For a set time.
    child,  ///< For another process to end.
    io,
    parked,      ///< On a futex, with no time limit.
    team_start,  ///< For an OpenMP team to start, which can't hang.
};

struct Opening;

/// A blocking call that is under way.
struct OpenWait {
    uintptr_t function;   ///< What was called; 0 when there is no wait.
    Registers registers;  ///< Of the caller; all zero if its frame does not last.
    Nanoseconds began;
    Nanoseconds unplaced_before;
    WaitKind kind;
    long sleeps_before;     ///< Its own count, since a signal's handler can wait inside it.
    const Opening* opened;  ///< The parallel region that it opens or ends, whose stack is its own.
};

struct Switches {
    long sleeps, preemptions;
    Nanoseconds cpu_clock;  ///< As of the last switch or tick.
};

struct KernelCpuClock {
    Nanoseconds operator()(int tid) const noexcept { return read_clock(thread_clock(tid)); }
    /// The calling thread's.
    static Switches switches() noexcept {
        const rusage usage = own_usage();
        return {usage.ru_nvcsw, usage.ru_nivcsw, cpu_time_in(usage)};
    }
};

/// How much of a thread's time off the CPU has been given a place. Times count from the process's start.
/// Signal-safe, and safe to interrupt. For the owning thread, except as the process ends.
template <typename ReadCpuClock>
class BasicOffCpuAccount {
public:
    void start(Nanoseconds now, Nanoseconds cpu_clock, Nanoseconds tick) noexcept {
        origin_ = now - cpu_clock;
        tick_ = tick;
        read_at_ = now;
        total_ = placed_ = stolen_ = crumbs_ = unplaced_after_sleep_ = 0;
        sleeps_ = -1;
        own_sleeps_ = 0;
        switches_ = {-1, -1};
        clock_readings = 0;
        wait = {};
    }

    void begin(OpenWait& opened, Nanoseconds now) noexcept {
        if (now - read_at_ > kFreshEnough) read(now, 0, false);
        opened.began = now;
        opened.sleeps_before = switches_.sleeps;
        opened.unplaced_before = total_ - placed_.load(std::memory_order_relaxed);
    }

    /// For a call that yields the CPU, as a loop does while it waits for another thread. Such a loop loses the CPU as
    /// often between its calls as in them, and gets too few samples to place that time. `count_sleeps` is seldom
    /// called.
    template <typename CountSleeps>
    void begin_yield(OpenWait& opened, Nanoseconds now, CountSleeps count_sleeps) noexcept {
        const Nanoseconds cpu_before = last_cpu_clock();
        const Nanoseconds total_before = total_;
        begin(opened, now);
        const Nanoseconds gap = total_ - total_before;
        if (gap < kWorthRecording || last_cpu_clock() - cpu_before > 2 * kFreshEnough) return;
        const Nanoseconds preempted = std::min(gap, preempted_in(opened.unplaced_before, count_sleeps()));
        opened.began -= preempted;
        opened.unplaced_before -= preempted;
    }

    /// For a call that was not timed, but has lasted for `length`. Little else can have slept since the last reading.
    void begin_late(OpenWait& opened, Nanoseconds now, Nanoseconds length) const noexcept {
        opened.began = std::max(now - length, read_at_);
        opened.sleeps_before = switches_.sleeps;
        opened.unplaced_before = total_ - placed_.load(std::memory_order_relaxed);
    }

    /// The time to record for the wait. Short ones are sampled: now and then one stands for those before it.
    /// The owner passes no `tid`, which spares the kernel a search.
    Nanoseconds end(const OpenWait& opened, Nanoseconds now, int tid = 0) noexcept {
        constexpr Nanoseconds kTooShortToSleep = 5 * kMicrosecond;
        constexpr Nanoseconds kBrief = 100 * kMicrosecond;
        const bool began_with_reading = read_at_ == opened.began;
        const Nanoseconds stolen_before = stolen_;
        if (now - opened.began < (opened.kind == WaitKind::skipped_if_brief ? kBrief : kTooShortToSleep) ||
            !read(now, tid, opened.kind != WaitKind::io))
            return 0;
        has_slept_ = has_slept_ || switches_.sleeps != opened.sleeps_before;
        const Nanoseconds unplaced = total_ - placed_.load(std::memory_order_relaxed);
        const Nanoseconds asleep = std::clamp<Nanoseconds>(unplaced - opened.unplaced_before, 0, now - opened.began);
        place(asleep);
        // What doesn't fit into the call was stolen before it, in amounts too small to notice.
        if (began_with_reading && stolen_ == stolen_before)
            stolen_ += std::max<Nanoseconds>(unplaced - opened.unplaced_before - asleep, 0);
        if (has_slept_ && tid == 0) forget_time_before_sleep(unplaced - asleep, switches_.sleeps);
        if (asleep >= kWorthRecording) return asleep;
        crumbs_ += asleep;
        if (crumbs_ < kWorthRecording) return 0;
        crumbs_ -= kWorthRecording;
        return kWorthRecording;
    }

    /// Whether the time that `end` has just given was spent waiting for a CPU, and not asleep.
    [[nodiscard]] bool was_queuing() const noexcept { return !has_slept_; }

    /// As `begin` or `end` last read it.
    [[nodiscard]] Nanoseconds last_cpu_clock() const noexcept { return read_at_ - total_ - origin_; }

    /// Time in which the thread had its CPU but did not run, since a hypervisor or interrupts took it. The kernel's
    /// figure for the run queue lacks that. Only `begin` and `end` find it, so there may be more.
    [[nodiscard]] Nanoseconds stolen() const noexcept { return stolen_; }

    /// At a sample: the time that the thread has spent waiting for a CPU, if it has not slept since the last one.
    Nanoseconds take_preempted(Nanoseconds now, Nanoseconds cpu_clock, long sleeps) noexcept {
        const Nanoseconds unplaced = now - cpu_clock - origin_ - placed_.load(std::memory_order_relaxed);
        const Nanoseconds preempted = preempted_in(unplaced, sleeps);
        if (preempted < 4 * kWorthRecording) return 0;
        place(preempted);
        return preempted;
    }

    /// Leaves out what the collector itself has slept in a sample, or else a thread that queues would seem to sleep.
    void skip_own_sleeps(long sleeps, Nanoseconds time) noexcept {
        own_sleeps_ += sleeps;
        origin_ += time;
    }

    /// The innermost one, for the end of the process to settle.
    OpenWait wait;
    /// Each is a system call, and part of what the collector costs.
    uint64_t clock_readings;

private:
    static constexpr Nanoseconds kWorthRecording = 500 * kMicrosecond;
    /// Reading the CPU clock is a system call, and waits can follow each other closely.
    static constexpr Nanoseconds kFreshEnough = 200 * kMicrosecond;

    void place(Nanoseconds asleep) noexcept { placed_.fetch_add(asleep, std::memory_order_relaxed); }

    void forget_time_before_sleep(Nanoseconds unplaced, long sleeps) noexcept {
        unplaced_after_sleep_ = unplaced;
        // A sample that comes in between must not match the new count with the old time.
        std::atomic_signal_fence(std::memory_order_release);
        sleeps_ = sleeps;
    }

    /// The part of `unplaced` that came after the thread's last sleep, as far as that is known.
    Nanoseconds preempted_in(Nanoseconds unplaced, long sleeps) noexcept {
        if (sleeps - own_sleeps_ != sleeps_) forget_time_before_sleep(unplaced, sleeps - own_sleeps_);
        return std::max<Nanoseconds>(unplaced - unplaced_after_sleep_, 0);
    }

    /// On a shared CPU, reading the exact clock can end the thread's turn before the tick, which then never sees it. So
    /// this first asks whether any time was lost at all. `ends_on_waking` says that a call which has slept has done
    /// next to nothing since.
    bool read(Nanoseconds now, int tid, bool ends_on_waking) noexcept {
        has_slept_ = true;
        bool was_preempted = true;
        if (tid == 0) {
            ++clock_readings;
            const Switches before = std::exchange(switches_, ReadCpuClock::switches());
            switches_.sleeps -= own_sleeps_;
            has_slept_ = before.sleeps != switches_.sleeps;
            was_preempted = before.preemptions != switches_.preemptions;
        }
        // Stolen time comes without a switch. It shows once the CPU clock is further behind than the last tick.
        const bool has_switched = has_slept_ || was_preempted;
        if (!has_switched && now - switches_.cpu_clock - origin_ - total_ <= tick_ + kFreshEnough) {
            read_at_ = now;
            return true;
        }
        const bool is_fresh = ends_on_waking && has_slept_ && !was_preempted;
        clock_readings += is_fresh ? 0 : 1;
        const Nanoseconds cpu_clock = is_fresh ? switches_.cpu_clock : ReadCpuClock{}(tid);
        if (cpu_clock < 0) return false;
        const Nanoseconds total_before = std::exchange(total_, now - cpu_clock - origin_);
        if (!has_switched) stolen_ += std::max<Nanoseconds>(total_ - total_before, 0);
        read_at_ = now;
        return true;
    }

    Nanoseconds origin_;
    Nanoseconds tick_;
    Nanoseconds read_at_;
    Nanoseconds total_;
    std::atomic<Nanoseconds> placed_;
    Nanoseconds stolen_;
    Nanoseconds crumbs_;
    Nanoseconds unplaced_after_sleep_;
    long sleeps_, own_sleeps_;
    Switches switches_;
    bool has_slept_;
};

using OffCpuAccount = BasicOffCpuAccount<KernelCpuClock>;

}  // namespace strobo::collector
