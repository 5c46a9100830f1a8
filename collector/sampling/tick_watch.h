#pragma once
// The rules for when the kernel's tick is unfair to a thread, and how much time is then in doubt.
// docs/internals/clocks.md has the reasoning.

#include "collector/sampling/nap_watch.h"
#include "collector/sampling/pace_watch.h"
#include "collector/sampling/round_probe.h"
#include "collector/sampling/sample_schedule.h"
#include "collector/sampling/sleep_watch.h"
#include "collector/sampling/spin_signs.h"
#include "collector/sampling/turn_watch.h"
#include "collector/system/contexts.h"

namespace strobo::collector {

/// A thread's clocks, as they are now.
struct ClockState {
    SampleSchedule& schedule;
    int tid;
    bool has_timer, has_task_clock;
    Nanoseconds refused_until;  ///< It can get no task-clock before this.

    [[nodiscard]] Nanoseconds tick() const noexcept { return schedule.rates().tick; }
    [[nodiscard]] bool is_on_tick() const noexcept { return schedule.task_clock().role != SampleSchedule::Role::main; }
};

inline PaceWatch::Usage usage_at(Nanoseconds cpu, const rusage& usage) noexcept {
    return {cpu, usage.ru_nvcsw, usage.ru_nivcsw};
}

/// Asks the schedule for a task-clock where one would help. Times are the thread's CPU time. Signal-safe, for whoever
/// holds the thread's claim; zeroed memory is valid to start.
class TickWatch {
public:
    /// As the clocks start, or start again. What has been found so far stays.
    void start(int tid, Nanoseconds tick, Nanoseconds cpu, uint64_t random) noexcept;
    /// For a thread that ends.
    void release() noexcept { rounds_.release(); }

    /// Before a tick is weighed.
    void on_tick(const ClockState& clocks, Nanoseconds cpu, const rusage& usage) noexcept;
    /// Shows a RoundWatch what a tick has found. `stack` is the thread's own.
    void show_rounds(const ClockState& clocks, const Registers& registers, AddressRange stack, Nanoseconds now,
                     Nanoseconds cpu) noexcept;

    /// Times on the wall, for the entries that tell the reader of them, or 0.
    struct InStep {
        Nanoseconds found, paced;
    };
    /// After each signal. `samples_end_turns` says that each sample reads the exact CPU clock, which makes even a
    /// task-clock unfair.
    InStep review(const OwnStack& context, const ClockState& clocks, Nanoseconds cpu, const rusage& usage,
                  bool samples_end_turns) noexcept;

    /// How much time the samples may have given to the wrong code.
    [[nodiscard]] Nanoseconds doubtful_cpu(const ClockState& clocks) const noexcept {
        return doubtful_cpu_ + rounds_.doubtful_cpu() + step_doubt_ + new_step_doubt(clocks);
    }
    [[nodiscard]] SleepWatch::Totals sleeps() const noexcept { return sleeps_.totals(); }
    /// format::ThreadFlag bits.
    [[nodiscard]] uint32_t flags() const noexcept { return flags_; }

    /// The owning thread may use these without the claim.
    PaceWatch pace;
    NapWatch naps;
    /// Since the last review. The next turn then starts on the tick at that place in the program.
    bool turn_ended_in_call;

private:
    void count_naps(const ClockState& clocks, Nanoseconds cpu, const rusage& usage) noexcept;
    /// `used` is the CPU time since the last review.
    void heed_program_timers(const ClockState& clocks, Nanoseconds cpu, Nanoseconds used) noexcept;
    void count_turns(const OwnStack& context, const ClockState& clocks, PaceWatch::Usage usage, Nanoseconds used,
                     bool samples_end_turns) noexcept;
    InStep heed_pace(const ClockState& clocks, Nanoseconds cpu) noexcept;
    bool may_spin_for_others(const OwnStack& context, Nanoseconds cpu) const noexcept;
    void flag_unseen_spins(const OwnStack& context, Nanoseconds cpu) noexcept;
    [[nodiscard]] Nanoseconds new_step_doubt(const ClockState& clocks) const noexcept;

    uint32_t flags_;
    RoundProbe rounds_;
    TurnWatch turns_, sleeper_turns_;
    SleepWatch sleeps_;
    PollingSigns polling_;
    Nanoseconds reviewed_at_, doubtful_cpu_;
    /// Of the latest stretch in step. It ends if that stretch's samples are dropped.
    Nanoseconds step_doubt_, step_doubted_at_;
};

}  // namespace strobo::collector
