#pragma once

#include <csignal>
#include <string_view>

#include "collector/sampling/sample_schedule.h"
#include "collector/sampling/switch_budget.h"
#include "collector/sampling/tick_watch.h"
#include "collector/system/contexts.h"

namespace strobo::collector {

/// Chooses the clocks for a rate, once, and says in words what they are.
std::string_view plan_clocks(uint32_t rate, bool is_rank) noexcept;
/// The kernel's tick, as `plan_clocks` found it. Signal-safe.
Nanoseconds planned_tick() noexcept;
/// Whether the first thread will open a task-clock as it starts.
bool clocks_need_perf_at_once() noexcept;
/// Each timer takes a place under RLIMIT_SIGPENDING. Call this again when that changes. Signal-safe.
void plan_timer_allowance() noexcept;
/// Signal-safe.
bool is_from_sample_clock(const siginfo_t& info) noexcept;
void forget_clocks_after_fork() noexcept;

/// The real-time clock less the monotonic one, as of the process's start.
inline constinit Nanoseconds real_time_offset = 0;

/// The kernel's objects that signal one thread, kept as its SampleSchedule wants them. Times are the thread's CPU time.
/// Zeroed memory is a stopped clock. Signal-safe, for whoever holds the thread's claim.
class SampleClock {
public:
    /// `is_eager` allows the wait for a first perf event, which only the start of a process does.
    void start(const OwnStack& context, int tid, Nanoseconds cpu, bool is_eager) noexcept;
    void stop() noexcept;
    /// For a thread that ends. A clock that only stops keeps its memory, since it may start again at once.
    void end() noexcept {
        stop();
        watch.release();
    }
    void forget_troubles() noexcept {
        flags_ = 0;
        watch = {};
    }

    /// Whether the thread has lately lost its CPU to another. Reading the exact CPU clock can then end its turn. If
    /// samples did that, each turn would start on a tick with a whole period to go, and they would keep step with it.
    [[nodiscard]] bool shares_cpu(Nanoseconds cpu_lately, long preemptions) noexcept;
    [[nodiscard]] Nanoseconds estimate_task_clock(Nanoseconds cpu_lately) const noexcept {
        return schedule_.estimate_task_clock(cpu_lately);
    }
    /// Where and when a signal found the thread, or let it go on. The time is on the wall.
    struct Interruption {
        uintptr_t pc;
        Nanoseconds time;
    };
    Weight weigh(const siginfo_t& info, Nanoseconds cpu, const rusage& usage, Interruption at) noexcept;
    void note_end_of_signal(Interruption at) noexcept { last_signal_ = at; }
    /// Passes the weight of the signals before `cpu` on to the first one after.
    void rest_until(Nanoseconds cpu) noexcept { resting_until_ = cpu; }

    /// Opens, closes or resets what the schedule and the budget now ask for.
    void review(const OwnStack& context, Nanoseconds cpu, const SwitchBudget& budget) noexcept;
    /// Opens now what the first sample would, since the program is about to give up the right to.
    void settle(const OwnStack& context, Nanoseconds cpu) noexcept;
    /// Whether the thread keeps missing the tick, and has no task-clock to make up for that.
    [[nodiscard]] bool misses_tick(Nanoseconds cpu) noexcept;
    /// Takes note that the thread has just woken. True if it misses the tick, or has been found in step with it.
    [[nodiscard]] bool needs_help(Nanoseconds cpu) noexcept;
    /// Whether a tick's sample of this weight is system time, among the far lighter samples of a task-clock.
    [[nodiscard]] static bool is_coarse(const siginfo_t& info, Weight weight) noexcept;

    /// What the clock adds to each context switch.
    [[nodiscard]] Nanoseconds cost_of_a_switch() const noexcept;
    /// format::ThreadFlag bits.
    [[nodiscard]] uint32_t flags() const noexcept { return flags_ | watch.flags(); }
    [[nodiscard]] ClockState state() noexcept {
        return {schedule_, tid_, has_timer_, task_clock_ != nullptr, refused_until_};
    }

    TickWatch watch;

private:
    /// Without a timer.
    bool start_off_tick(const OwnStack& context, Nanoseconds cpu, uint64_t random) noexcept;
    void start_on_tick(const OwnStack& context, Nanoseconds cpu, bool is_eager, uint64_t random) noexcept;
    bool create_timer() noexcept;
    void delete_timer() noexcept;
    void arm_timer(bool every_tick, Nanoseconds cpu) noexcept;
    void change_task_clock(const OwnStack& context, SampleSchedule::TaskClock wanted, Nanoseconds cpu) noexcept;
    void change_period_if_due(const OwnStack& context, Nanoseconds cpu) noexcept;
    void close_task_clock() noexcept;
    bool tick_was_in_kernel() noexcept;

    int tid_;  ///< 0 while it is stopped.
    int timer_;
    bool has_timer_;
    bool is_off_tick_while_brief_;
    uint32_t flags_;
    /// Negative once a task-clock has been its main one, or it has been started again.
    int64_t ticks_met_;
    void* task_clock_;  ///< The mapping that keeps the event alive.
    SampleSchedule schedule_;
    long preemptions_;
    Nanoseconds shares_cpu_until_;
    Nanoseconds refused_until_;
    Nanoseconds last_system_ticks_;
    Nanoseconds resting_until_;
    Nanoseconds carried_;
    Interruption last_signal_;
};

}  // namespace strobo::collector
