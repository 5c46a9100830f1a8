#include "collector/sampling/sample_schedule.h"

#include <utility>

namespace strobo::collector {
namespace {

using format::Measure;

/// A young thread is signalled at every tick, so that it opens its counters and its task-clock early at any rate.
constexpr Nanoseconds kYouth = 60 * kMillisecond;
/// Opening a task-clock takes about 1% of this.
constexpr Nanoseconds kOldEnoughForAudit = 20 * kMillisecond;
/// How long the task-clock stays the main one after the tick was last in doubt.
constexpr Nanoseconds kDistrust = 500 * kMillisecond;
/// A random first period takes a second opening, which a shorter period is not worth.
constexpr Nanoseconds kWorthARandomStart = 500 * kMicrosecond;
constexpr int kMostTicksInASample = 2;

/// Programs pace themselves by round numbers, so a task-clock's period is none. The further it is from one, the sooner
/// its samples go round all of a loop's phases. The digits are the golden ratio's, which no small fraction is near.
constexpr Nanoseconds off_beat(Nanoseconds period) noexcept { return period - period * 61'803 / 1'000'000; }
constexpr Nanoseconds far_off_beat(Nanoseconds period) noexcept { return period + period * 138'197 / 1'000'000; }

/// Each lasts a sample longer than the last. So it has about the square root of all samples so far, and one unlucky
/// period does no more harm than chance does anyway. A change takes a new opening, which must stay a small cost.
constexpr Nanoseconds life_of_main_period(Nanoseconds period, uint32_t changes) noexcept {
    return std::max(10 * kMillisecond, (6 + changes) * period);
}

/// An audit's power lies in its number of samples, so it is dense at first and then grows sparse.
constexpr Nanoseconds audit_period(Nanoseconds period, Nanoseconds age) noexcept {
    const int thinning = age < 500 * kMillisecond ? 1 : age < 2500 * kMillisecond ? 4 : 12;
    return std::max(period, thinning * 10 * kMillisecond);
}

}  // namespace

void SampleSchedule::start(ClockRates rates, Nanoseconds cpu, bool has_timer, bool is_eager, uint64_t random) noexcept {
    *this = {};
    rates_ = rates;
    has_timer_ = has_timer;
    is_eager_ = is_eager;
    every_tick_ = true;
    started_ = weighed_ = last_timer_ = cpu;
    phase_ = 1 + static_cast<Nanoseconds>(random % rates.period);
    main_period_ = off_beat(rates.period);
    period_choice_ = static_cast<uint32_t>(random);
}

bool SampleSchedule::finds_timer_late(Nanoseconds cpu) noexcept {
    constexpr int kTicksOfSlack = 3;
    const Nanoseconds expected = every_tick_ ? rates_.tick : timer_period();
    if (!has_timer_ || cpu - last_timer_ <= expected + kTicksOfSlack * rates_.tick) return false;
    doubt_tick(cpu);
    return true;
}

void SampleSchedule::doubt_tick(Nanoseconds cpu) noexcept {
    distrust_until_ = std::max(distrust_until_, cpu + kDistrust);
}

/// Finding it so again can take as long as kDistrust.
void SampleSchedule::distrust_tick(Nanoseconds cpu) noexcept { distrust_until_ = in_step_until_ = cpu + 2 * kDistrust; }

/// Every tick has the same chance, the first too, so a thread gets its fair share however short its life.
bool SampleSchedule::takes_this_tick(Nanoseconds cpu) noexcept {
    if (!std::exchange(has_ticked_, true)) next_due_ = cpu + phase_ - rates_.tick;
    if (every_tick_ && rates_.period > rates_.tick && cpu < next_due_) return false;
    next_due_ += std::max<Nanoseconds>(cpu - next_due_, 0) / rates_.period * rates_.period + rates_.period;
    return true;
}

/// The task-clock is silent in the kernel. A fair tick that found the thread there takes the time that it missed, but
/// not much more than one tick can vouch for.
Nanoseconds SampleSchedule::take_missed_time(Nanoseconds cpu, bool was_held_up) noexcept {
    constexpr int64_t kMostTicksSetAside = 4;
    const Nanoseconds tick = rates_.tick;
    Nanoseconds missed = cpu - owed_ - task_clock_.period / 2 - weighed_;
    Nanoseconds most = kMostTicksInASample * tick;
    // Some of that time went into interrupts and signals, which fall on all code alike. Ticks in the collector's
    // signals may take that part, but not the program's own. Where the program has little, neither may it get theirs.
    if (was_held_up) {
        missed -= std::min(kernel_ticks_, kMostTicksSetAside) * tick;
    } else if (++kernel_ticks_; rates_.period < tick) {
        const Nanoseconds age_in_ticks = std::max<Nanoseconds>((cpu - started_) / tick, 1);
        most = std::min(most, tick + 4 * tick * kernel_ticks_ / age_in_ticks);
    }
    missed = std::clamp<Nanoseconds>(missed, 0, most);
    weighed_ += missed;
    return missed;
}

Weight SampleSchedule::on_timer(Nanoseconds cpu, bool in_kernel, bool was_held_up) noexcept {
    const bool is_late = finds_timer_late(cpu) && !weighs_by_ticks_;
    if (weighs_by_ticks_ && every_tick_) next_due_ += cpu - last_timer_ - rates_.tick;
    last_timer_ = cpu;
    const bool is_due = takes_this_tick(cpu);
    if (task_clock_.role == Role::main) {
        // What was missed while the thread kept step must not go to a later tick either.
        if (cpu < in_step_until_) weighed_ = std::max(weighed_, last_task_clock_ - owed_);
        if (!in_kernel || cpu < in_step_until_) return {};
        return {take_missed_time(cpu, was_held_up), Measure::cpu};
    }
    if (!is_due && !is_late) return {};
    const Nanoseconds elapsed = std::max<Nanoseconds>(cpu - std::exchange(weighed_, cpu), 0);
    // The first also stands for threads that ended before their turn.
    const bool is_first = !std::exchange(has_sampled_, true) && !is_late;
    if (weighs_by_ticks_)
        return {every_tick_ ? timer_period() : std::max(timer_interval(), rates_.tick), Measure::audited};
    if (is_first) advance_ = timer_period() - elapsed;
    return {is_first ? timer_period() : elapsed, Measure::audited};
}

Nanoseconds SampleSchedule::estimate_task_clock(Nanoseconds cpu_lately) const noexcept {
    if (task_clock_.role == Role::none) return cpu_lately;
    const Nanoseconds period = task_clock_.period;
    const Nanoseconds periods = std::max<Nanoseconds>((cpu_lately - last_task_clock_ + period / 2) / period, 1);
    return std::clamp(last_task_clock_ + periods * period, cpu_lately, cpu_lately + rates_.tick);
}

Weight SampleSchedule::on_task_clock(Nanoseconds cpu) noexcept {
    if (task_clock_.role == Role::none) return {};
    const Nanoseconds elapsed = cpu - std::exchange(last_task_clock_, cpu);
    // Its earlier expiries in this time fell in the kernel, and are not this sample's.
    const Nanoseconds period = task_clock_.period;
    const Nanoseconds since_expiry = elapsed / std::max<Nanoseconds>((elapsed + period / 2) / period, 1);
    // Nor is the part of each context switch that the task-clock does not count. But a signal that came early leaves
    // room for one that comes late.
    const Nanoseconds share = std::min(since_expiry, period + early_by_);
    early_by_ = std::min(early_by_ + period - share, period / 2);
    if (task_clock_.role == Role::audit) return {share, Measure::audit};
    finds_timer_late(cpu);
    const bool is_first = !has_sampled_ && (!has_timer_ || starts_at_random());
    has_sampled_ = true;
    const Nanoseconds weight = is_first ? rates_.period : std::max<Nanoseconds>(share + owed_, 0);
    owed_ = std::min<Nanoseconds>(share + owed_, 0);
    weighed_ += is_first ? share : weight;
    return {weight, Measure::cpu};
}

/// With no timer to start the task-clock at a random moment, its first period is a random one. Or else brief threads
/// that do the same work would all be sampled at the same places.
bool SampleSchedule::starts_at_random() const noexcept {
    return (!has_timer_ || (is_eager_ && rates_.period < rates_.tick)) && rates_.period >= kWorthARandomStart;
}

SampleSchedule::TaskClock SampleSchedule::wanted_task_clock(Nanoseconds cpu) const noexcept {
    const TaskClock main{Role::main, main_period_};
    if (!has_sampled_ && starts_at_random()) return {Role::main, std::max(phase_, 20 * kMicrosecond)};
    if (!has_timer_) return main;
    const Nanoseconds age = cpu - started_;
    if (cpu < distrust_until_ || (rates_.period < rates_.tick && (is_eager_ || age >= 2 * rates_.tick))) return main;
    // Nothing else would notice a thread that sleeps unseen through every tick.
    if (age < kOldEnoughForAudit && !rates_.sleeps_unseen) return {};
    return {Role::audit, far_off_beat(audit_period(rates_.period, cpu))};
}

void SampleSchedule::use_task_clock(TaskClock clock, Nanoseconds cpu) noexcept {
    const TaskClock before = std::exchange(task_clock_, clock);
    if (clock.period != before.period) last_task_clock_ = cpu;
    if (clock.role == Role::main && before.role != Role::main) {
        // The timer's samples reach as far ahead as its first did, and that time must not count twice.
        weighed_ += std::exchange(advance_, 0);
        owed_ = last_task_clock_ - weighed_;
        main_period_until_ = cpu + life_of_main_period(rates_.period, period_changes_);
    }
    if (clock.role != Role::main && before.role == Role::main) {
        // System time that no tick has taken is not the next sample's.
        weighed_ = std::max(weighed_, cpu - before.period);
        owed_ = 0;
    }
}

Nanoseconds SampleSchedule::take_next_period(Nanoseconds cpu) noexcept {
    if (task_clock_ != TaskClock{Role::main, main_period_} || cpu != last_task_clock_ || cpu < main_period_until_)
        return 0;
    main_period_until_ = cpu + life_of_main_period(rates_.period, ++period_changes_);
    // From two thirds of the rate to four: in a narrow range, every choice would nearly fit a loop that one fits. Steps
    // of the golden ratio cover the range evenly, so the mean stays close to the rate that was asked for.
    period_choice_ += 0x9e3779b9;
    constexpr int64_t kWholeRange = 1 << 16;
    return rates_.period * 3 * kWholeRange / (2 * (kWholeRange + (period_choice_ >> 16)));
}

void SampleSchedule::use_next_period(Nanoseconds period, Nanoseconds cpu) noexcept {
    main_period_ = period;
    use_task_clock({Role::main, period}, cpu);
}

bool SampleSchedule::wants_every_tick(Nanoseconds cpu) const noexcept {
    return rates_.period <= rates_.tick || task_clock_.role == Role::main || cpu - started_ < kYouth || !has_ticked_;
}

Nanoseconds SampleSchedule::timer_interval() const noexcept {
    // A tick can count for less than a whole one. A round period would pick the same ticks out of every five or ten,
    // and so see only some of the phases that they see. Neither is a program's round number.
    return every_tick_ ? rates_.tick / 8 + 1 : rates_.period - rates_.period * 30'902 / 1'000'000;
}

Nanoseconds SampleSchedule::use_timer(bool every_tick, Nanoseconds cpu) noexcept {
    every_tick_ = every_tick;
    last_timer_ = cpu;
    return every_tick ? kMicrosecond : std::max(next_due_ - cpu, kMicrosecond);
}

}  // namespace strobo::collector
