#pragma once
// Which of a thread's signals are samples, what each weighs, and which clocks the thread should have. It makes no
// system call, so tests can drive it. docs/internals/clocks.md has the reasoning. All of it is signal-safe.

#include <algorithm>

#include "collector/system/clocks.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {

struct ClockRates {
    Nanoseconds period;  ///< What the user asked for.
    Nanoseconds tick;
    bool sleeps_unseen;  ///< Whether the program's sleeps pass the wrappers.
};

struct Weight {
    Nanoseconds time;  ///< 0 if the signal is no sample.
    format::Measure measure;
};

/// A thread has up to two clocks. Its CPU timer is cheap and sees system time, but fires only at the kernel's tick.
/// A perf task-clock fires at any moment in user mode. Times are the thread's CPU time. Zeroed memory is valid to
/// start.
class SampleSchedule {
public:
    /// What the task-clock is for.
    enum class Role : uint8_t {
        none,
        audit,  ///< A few samples beside the timer's, to check them.
        main,   ///< It samples user time, and leaves only system time to the timer.
    };
    struct TaskClock {
        Role role;
        Nanoseconds period;
        bool operator==(const TaskClock&) const = default;
    };

    /// `random` is any evenly spread number. `is_eager` asks for a task-clock at once, where the rate needs one.
    void start(ClockRates rates, Nanoseconds cpu, bool has_timer, bool is_eager, uint64_t random) noexcept;

    /// The flags matter only while the task-clock is the main one. A tick that `was_held_up` came during another
    /// signal, so the kernel was at work for the collector.
    Weight on_timer(Nanoseconds cpu, bool in_kernel, bool was_held_up = false) noexcept;
    /// While this is set, the timer's samples are chosen by counting ticks, and all weigh the same. See SleepWatch.
    void weigh_by_ticks(bool by_ticks) noexcept { weighs_by_ticks_ = by_ticks; }
    Weight on_task_clock(Nanoseconds cpu) noexcept;
    /// The time of the task-clock's signal, from the time as of the last tick or context switch. Right within a tick.
    [[nodiscard]] Nanoseconds estimate_task_clock(Nanoseconds cpu_lately) const noexcept;

    /// For a thread that has had no signal for a while: takes note if its timer is long overdue, and says so.
    bool finds_timer_late(Nanoseconds cpu) noexcept;

    /// The thread has been found to keep step with the tick.
    void distrust_tick(Nanoseconds cpu) noexcept;
    /// The tick may be unfair to the thread from now on, though nothing shows that it has been.
    void doubt_tick(Nanoseconds cpu) noexcept;

    /// Asks for the task-clock's lasting period at once, in place of a random first one.
    void skip_random_start() noexcept { has_sampled_ = true; }

    [[nodiscard]] ClockRates rates() const noexcept { return rates_; }
    [[nodiscard]] bool is_in_step(Nanoseconds cpu) const noexcept { return cpu < in_step_until_; }

    [[nodiscard]] TaskClock wanted_task_clock(Nanoseconds cpu) const noexcept;
    [[nodiscard]] TaskClock task_clock() const noexcept { return task_clock_; }
    /// Takes note of what the thread has from now on.
    void use_task_clock(TaskClock clock, Nanoseconds cpu) noexcept;

    /// A loop whose length divides the main task-clock's period shows it the same phase every time. So that period
    /// changes now and then, just after a sample. This gives the next one when it is due, and otherwise 0.
    [[nodiscard]] Nanoseconds take_next_period(Nanoseconds cpu) noexcept;
    /// Takes note that the main task-clock has that period from now on.
    void use_next_period(Nanoseconds period, Nanoseconds cpu) noexcept;

    /// The timer should fire at every tick, or else after `time_to_next_sample` and once a period from then on.
    [[nodiscard]] bool wants_every_tick(Nanoseconds cpu) const noexcept;
    [[nodiscard]] bool fires_every_tick() const noexcept { return every_tick_; }
    /// In the time of the ticks that find the thread running, by which the timer goes.
    [[nodiscard]] Nanoseconds timer_interval() const noexcept;
    /// Takes note of how the timer is set from now on, and gives the time to its first expiry.
    Nanoseconds use_timer(bool every_tick, Nanoseconds cpu) noexcept;

private:
    [[nodiscard]] Nanoseconds timer_period() const noexcept { return std::max(rates_.period, rates_.tick); }
    [[nodiscard]] bool starts_at_random() const noexcept;
    Nanoseconds take_missed_time(Nanoseconds cpu, bool was_held_up) noexcept;
    bool takes_this_tick(Nanoseconds cpu) noexcept;

    ClockRates rates_;
    bool has_timer_, is_eager_, every_tick_, has_ticked_, has_sampled_, weighs_by_ticks_;
    TaskClock task_clock_;
    Nanoseconds started_;
    Nanoseconds phase_;     ///< A random part of a period.
    Nanoseconds next_due_;  ///< Of the timer's next sample.
    Nanoseconds weighed_;   ///< Up to here, the thread's time has gone to samples.
    Nanoseconds advance_;   ///< What the timer's first sample weighed beyond the thread's age.
    Nanoseconds owed_;      ///< To the task-clock's first samples, or by them if negative.
    Nanoseconds last_timer_, last_task_clock_;
    Nanoseconds early_by_;  ///< How far the task-clock's last signals fell short of their periods.
    int64_t kernel_ticks_;  ///< That found the program in the kernel, beside a main task-clock.
    Nanoseconds distrust_until_, in_step_until_;
    Nanoseconds main_period_, main_period_until_;
    uint32_t period_changes_;
    uint32_t period_choice_;  ///< Its place in the range of periods, in 2^32nds.
};

}  // namespace strobo::collector
