#include "collector/sampling/tick_watch.h"

#include <utility>

#include "collector/sampled_counts/process_plan.h"
#include "collector/sampling/program_timers.h"
#include "collector/system/limits.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

/// A thread's CPU time, from which on it is watched for a pace that it shows no wrapper.
constexpr Nanoseconds kWorthWatching = 20 * kMillisecond;

Nanoseconds time_in_ticks(int tid) noexcept { return read_clock(thread_clock(tid, CpuClock::ticks)); }

}  // namespace

void TickWatch::start(int tid, Nanoseconds tick, Nanoseconds cpu, uint64_t random) noexcept {
    const TickWatch before = std::exchange(*this, {});
    flags_ = before.flags_;
    rounds_ = before.rounds_;
    sleeps_ = before.sleeps_;
    doubtful_cpu_ = before.doubtful_cpu_ + before.step_doubt_;
    reviewed_at_ = cpu;
    pace.start(tick, monotonic_now(), random);
    // A thread that sleeps through nearly every tick may get only one sample, which must have a count to compare with.
    if (cpu != 0) return;
    const PaceWatch::Usage usage = usage_at(0, own_usage());
    pace.on_tick_count(monotonic_now(), time_in_ticks(tid), usage);
    sleeps_.start(usage);
}

void TickWatch::on_tick(const ClockState& clocks, Nanoseconds cpu, const rusage& usage) noexcept {
    const Nanoseconds tick = clocks.tick();
    const bool sleeps_often = sleeps_.finds_frequent_sleeps(usage_at(cpu, usage), tick, clocks.is_on_tick());
    clocks.schedule.weigh_by_ticks(sleeps_often);
    // A sleeper's turn on a shared CPU starts on the tick, and the ticks that follow find it at the same places.
    constexpr int kLongerThanForASpinner = 3;
    const long turns = usage.ru_nivcsw - sleeper_turns_.preemptions();
    if (sleeper_turns_.finds_short_turns(cpu, usage.ru_nivcsw, kLongerThanForASpinner * tick) && sleeps_often) {
        clocks.schedule.doubt_tick(cpu);
        if (clocks.is_on_tick()) doubtful_cpu_ += std::min(turns, 2L) * tick;
    }
    // PaceWatch sees none of its wakes.
    if (sleeps_often && clocks.schedule.rates().sleeps_unseen) clocks.schedule.doubt_tick(cpu);
    if (clocks.has_task_clock) pace.excuse_ticks(monotonic_now());
}

void TickWatch::show_rounds(const ClockState& clocks, const Registers& registers, AddressRange stack, Nanoseconds now,
                            Nanoseconds cpu) noexcept {
    // A finding can only move the thread to a task-clock. Above the tick's rate, that is the main one anyway.
    const bool can_move = clocks.has_task_clock && clocks.schedule.rates().period >= clocks.tick();
    if (cpu < kWorthWatching || (process_plan.perf_event_allowed && !(can_move && rounds_.is_due_beside_audit(cpu))))
        return;
    rounds_.look(registers, stack, {now, cpu, pace.readings()}, clocks.tick());
}

TickWatch::InStep TickWatch::review(const OwnStack& context, const ClockState& clocks, Nanoseconds cpu,
                                    const rusage& usage, bool samples_end_turns) noexcept {
    if (clocks.has_timer && pace.wants_tick_count(cpu))
        pace.on_tick_count(monotonic_now(), time_in_ticks(clocks.tid), usage_at(cpu, usage));
    count_naps(clocks, cpu, usage);
    polling_.note_usage(usage);
    if (!process_plan.perf_event_allowed) flag_unseen_spins(context, cpu);
    const Nanoseconds used = cpu - std::exchange(reviewed_at_, cpu);
    heed_program_timers(clocks, cpu, used);
    count_turns(context, clocks, usage_at(cpu, usage), used, samples_end_turns);
    return heed_pace(clocks, cpu);
}

void TickWatch::count_naps(const ClockState& clocks, Nanoseconds cpu, const rusage& usage) noexcept {
    const Nanoseconds in_doubt = naps.take_doubt(cpu, usage.ru_nvcsw, clocks.tick(), !clocks.is_on_tick());
    if (in_doubt > 0) clocks.schedule.doubt_tick(cpu);
    doubtful_cpu_ += in_doubt;
}

void TickWatch::heed_program_timers(const ClockState& clocks, Nanoseconds cpu, Nanoseconds used) noexcept {
    const double share = cpu < kWorthWatching ? 0 : share_hidden_by_program_timers(clocks.tick());
    if (share == 0) return;
    clocks.schedule.doubt_tick(cpu);
    if (clocks.is_on_tick()) doubtful_cpu_ += static_cast<Nanoseconds>(share * static_cast<double>(used));
}

bool TickWatch::may_spin_for_others(const OwnStack& context, Nanoseconds cpu) const noexcept {
    return has_fellow_processes || started_threads_alive > 0 || polling_.polls_kernel() ||
           watch_mappings(context, cpu) != Sharing::nobody;
}

void TickWatch::flag_unseen_spins(const OwnStack& context, Nanoseconds cpu) noexcept {
    flags_ |= format::thread_without_perf_event;
    if (may_spin_for_others(context, cpu)) flags_ |= format::thread_may_spin_unseen;
    if (watch_mappings(context, cpu) == Sharing::anybody && !has_fellow_processes)
        flags_ |= format::thread_may_spin_for_outsider;
}

void TickWatch::count_turns(const OwnStack& context, const ClockState& clocks, PaceWatch::Usage usage, Nanoseconds used,
                            bool samples_end_turns) noexcept {
    const Nanoseconds cpu = usage.cpu;
    const bool is_paced_by_calls = std::exchange(turn_ended_in_call, false);
    if (!turns_.finds_short_turns(cpu, usage.preemptions, clocks.tick())) return;
    const bool is_paced =
        is_paced_by_calls || pace.spins_on_clock(cpu) || (samples_end_turns && clocks.schedule.is_in_step(cpu));
    if (!is_paced && !may_spin_for_others(context, cpu)) return;
    clocks.schedule.doubt_tick(cpu);
    // Losing the CPU hides a loop's changes of phase, so nothing else has watched over its first short turns.
    const Nanoseconds before = clocks.is_on_tick() && is_paced ? turns_.unnoticed_for() : 0;
    const bool has_no_remedy = samples_end_turns || (clocks.is_on_tick() && cpu < clocks.refused_until);
    doubtful_cpu_ += std::max(before, has_no_remedy ? used : 0);
}

Nanoseconds TickWatch::new_step_doubt(const ClockState& clocks) const noexcept {
    return clocks.has_timer && clocks.is_on_tick() ? pace.odds.doubt().cpu : 0;
}

TickWatch::InStep TickWatch::heed_pace(const ClockState& clocks, Nanoseconds cpu) noexcept {
    constexpr Nanoseconds kBetweenStretches = 100 * kMillisecond;
    const Nanoseconds in_doubt = new_step_doubt(clocks);
    const Nanoseconds by_rounds = clocks.has_task_clock ? rounds_.take_finding() : 0;
    if (by_rounds > 0) clocks.schedule.doubt_tick(cpu);
    const InStep in_step{pace.take_finding(), pace.odds.take_doubt().wall};
    if (!clocks.has_timer) return {};
    if (cpu - step_doubted_at_ > kBetweenStretches) doubtful_cpu_ += std::exchange(step_doubt_, 0);
    if (in_step.paced > 0) {
        step_doubt_ += in_doubt;
        step_doubted_at_ = cpu;
        clocks.schedule.doubt_tick(cpu);
    }
    if (in_step.found > 0) {
        // The reader drops the tick's samples for twice as long as the finding took.
        step_doubt_ = std::max<Nanoseconds>(step_doubt_ - 2 * in_step.found, 0);
        clocks.schedule.distrust_tick(cpu);
        sleeps_.forget_scatter();
    }
    return {std::max(in_step.found, by_rounds), process_plan.perf_event_allowed ? 0 : in_step.paced};
}

}  // namespace strobo::collector
