#pragma once
// Tells that a thread keeps step with the kernel's tick, without any sample off the tick: so it also works where
// perf_event is forbidden. It makes no system call, so tests can drive it. docs/internals/clocks.md has the reasoning.
// All of it is signal-safe, for the owning thread. A handler that interrupts a method can only spoil one observation.

#include <utility>

#include "collector/sampling/step_odds.h"
#include "collector/system/clocks.h"

namespace strobo::collector {

/// A loop that paces itself must sleep or watch the clock. This looks at where in the tick's period it wakes, or
/// passes from one phase to the next, and at how often the tick finds it running. `now` is on the monotonic clock, and
/// `cpu` is the thread's CPU time.
class PaceWatch {
public:
    /// What the kernel says of the thread.
    struct Usage {
        Nanoseconds cpu;
        long sleeps, preemptions;
    };

    void start(Nanoseconds tick, Nanoseconds now, uint64_t random) noexcept;

    void on_wake(Nanoseconds now, Nanoseconds cpu) noexcept;

    /// The program has read the time at `site`. True if `look_closer` must follow: after a gap in the readings, and
    /// about once a tick at a change of site.
    [[nodiscard]] bool on_clock_reading(Nanoseconds now, uintptr_t site) noexcept {
        ++readings_;
        const bool is_elsewhere = std::exchange(last_site_, site) != site;
        return ends_gap(now) || (is_elsewhere && now >= resting_until_);
    }
    /// The same for a call that has found nothing to wait for. Only the end of a spin counts, since a library may also
    /// poll by the clock while it does one thing throughout.
    [[nodiscard]] bool on_idle_poll(Nanoseconds now) noexcept {
        return ends_gap(now) && reading_before_ - std::exchange(polling_since_, now) > kGap;
    }
    /// Whether it reads the time as often as only a loop that waits for a deadline does.
    [[nodiscard]] bool spins_on_clock(Nanoseconds cpu) const noexcept { return readings_ * 50 * kMicrosecond > cpu; }
    [[nodiscard]] long readings() const noexcept { return readings_; }
    void look_closer(Nanoseconds now, Usage usage) noexcept;
    /// For a thread that has an audit, which finds what this then overlooks: a gap in the readings that may be only
    /// the tick's own doing is no change of phase. A tick's signal has come at `now`.
    void excuse_ticks(Nanoseconds now) noexcept { last_tick_ = now; }
    /// The time that a sample takes is no gap in the program's readings. One has taken `time`, and ends at `now`.
    void excuse(Nanoseconds time, Nanoseconds now) noexcept {
        excused_ += time;
        last_sample_ = now;
    }

    [[nodiscard]] bool wants_tick_count(Nanoseconds cpu) const noexcept { return cpu >= next_count_; }
    /// `ticked` is the CPU time that the kernel has counted in whole ticks.
    void on_tick_count(Nanoseconds now, Nanoseconds ticked, Usage usage) noexcept;

    [[nodiscard]] bool has_finding() const noexcept { return in_step_for_ > 0; }
    /// For how long on the wall the thread has been found in step, since the last call.
    Nanoseconds take_finding() noexcept { return std::exchange(in_step_for_, 0); }

    StepOdds odds;

private:
    static constexpr Nanoseconds kGap = 100 * kMicrosecond;
    static constexpr uint32_t kMostEvents = 48;

    bool ends_gap(Nanoseconds now) noexcept {
        reading_before_ = std::exchange(last_reading_, now);
        gap_ = now - reading_before_ - std::exchange(excused_, 0);
        return gap_ > kGap;
    }
    [[nodiscard]] bool gap_may_be_a_tick(Nanoseconds now) const noexcept;
    [[nodiscard]] bool gap_was_work(Nanoseconds now, Nanoseconds cpu) const noexcept;
    void rest(Nanoseconds now, Nanoseconds at_least) noexcept;
    void add_event(Nanoseconds at, Nanoseconds now, Nanoseconds cpu) noexcept;

    Nanoseconds last_reading_, reading_before_, gap_, excused_, resting_until_, last_tick_, last_sample_,
        polling_since_;
    uintptr_t last_site_;
    long preemptions_, readings_;
    Nanoseconds tick_, in_step_for_;
    uint64_t random_;

    Nanoseconds first_event_, cpu_at_first_event_;
    uint32_t events_, near_pairs_, very_near_pairs_;
    uint16_t phases_[kMostEvents];  ///< In 65,536ths of a tick.

    Nanoseconds next_count_, counting_since_, ticked_before_;
    Usage usage_before_;
};

}  // namespace strobo::collector
