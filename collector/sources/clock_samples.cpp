#include "collector/sources/clock_samples.h"

#include "collector/sampled_counts/process_plan.h"
#include "collector/sampling/process_cpu.h"
#include "collector/signals/actions.h"
#include "collector/sources/open_waits.h"
#include "collector/sources/overflows.h"
#include "collector/store/writer.h"
#include "collector/system/calibration.h"
#include "collector/system/errand.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

using format::Measure;
using format::OpenMpState;

/// Wrappers leave a thread alone for this long after a signal, or after they last looked.
constexpr Nanoseconds kTimerCheckInterval = 8 * kMillisecond;

/// The wait for an errand or for the writer is not the program's.
void record_own_sleep(const OwnStack& context, SampledThread& thread, Nanoseconds from, Nanoseconds asleep) noexcept {
    Recorder recorder(context, thread, from + asleep, Recorder::kNotRead, true);
    const format::Frame collector = recorder.frame_at(reinterpret_cast<uintptr_t>(&handle_sample_signal));
    recorder.add_off_cpu({{&collector, 1}, false}, Measure::off_cpu, OpenMpState::none, from, from + asleep);
}

/// For an entry that is no cost, but tells the reader something of the samples.
void record_fact(const OwnStack& context, SampledThread& thread, Measure measure, Nanoseconds time, Nanoseconds cpu,
                 Nanoseconds now) noexcept {
    if (time == 0) return;
    Recorder recorder(context, thread, now, cpu, true);
    recorder.add({{&format::kNoFrame, 1}, false}, measure, OpenMpState::none, {0, time});
}

void review_and_wake(const OwnStack& context, SampledThread& thread, const rusage& usage, Nanoseconds cpu,
                     Nanoseconds now) noexcept {
    const bool samples_end_turns = process_plan.has_hardware_events && thread.counters.take_turns();
    const auto in_step = thread.clock.watch.review(context, thread.clock.state(), cpu, usage, samples_end_turns);
    // An audit entry without samples tells the reader for how long the tick's samples have not been fair.
    record_fact(context, thread, Measure::audit, in_step.found, cpu, now);
    record_fact(context, thread, Measure::paced, in_step.paced, cpu, now);
    thread.review(context, usage, cpu);
    // The writer may have done at once what the first review was waiting for.
    if (wake_writer_if_due(context, now)) thread.review(context, usage, cpu);
}

/// How much of the time since `before` the thread has run, without reading its CPU clock.
Nanoseconds time_on_cpu(Nanoseconds elapsed, const rusage& before) noexcept {
    constexpr Nanoseconds kSlowSample = 100 * kMicrosecond;
    const rusage after = own_usage();
    const bool has_switched = after.ru_nvcsw + after.ru_nivcsw != before.ru_nvcsw + before.ru_nivcsw;
    return has_switched ? std::min(elapsed, kSlowSample) : elapsed;
}

/// A wait that a handler has left by a jump is never closed. Its wrapper is then no longer on the stack.
bool has_jumped_out_of(const OpenWait& wait, Recorder& recorder, const Registers& registers, const Walk& walk,
                       const format::Frame* frames) noexcept {
    if (!walk.whole || walk.count != walk.depth) return registers.sp > wait.registers.sp + kSmallestPage;
    const uint32_t collector = recorder.frame_at(wait.registers.pc).module();
    return std::none_of(frames, frames + walk.count, [&](format::Frame frame) { return frame.module() == collector; });
}

struct Doing {
    format::Stack stack;
    OpenMpState state;
};

Doing what_it_does(const Team& team, const Walk& walk, std::span<format::Frame> frames) noexcept {
    if (team.is_idle()) return {{frames.first(walk.count), walk.whole}, OpenMpState::idle};
    return {with_opener(team, walk, frames), team.waiting};
}

Nanoseconds take_time_queued(SampledThread& thread, const rusage& usage, Nanoseconds cpu, Nanoseconds now) noexcept {
    // An open wait counts its own time off the CPU, and what came before it is not the wait's.
    if (thread.off_cpu.wait.function != 0) return 0;
    return thread.off_cpu.take_preempted(now, cpu + thread.cpu_at_start, usage.ru_nvcsw);
}

struct Taken {
    bool made_entries, was_deep;
};

Taken record_or_skip(const OwnStack& context, SampledThread& thread, const Registers& registers, Weight weight,
                     const rusage& usage, Nanoseconds cpu, Nanoseconds now) noexcept {
    if (sampling_is_paused.load(std::memory_order_relaxed)) [[unlikely]] {
        thread.counters.skip_all(usage, cpu);
        if (weight.time == 0) return {};
        Recorder recorder(context, thread, now, cpu, true);
        recorder.add({{&format::kNoFrame, 1}, false}, Measure::paused, OpenMpState::none, {1, weight.time});
        return {recorder.made_entries()};
    }
    if (weight.time == 0) return {};
    Recorder recorder(context, thread, now, cpu, true);
    const bool was_deep = record_sample(recorder, registers, weight, &usage, cpu);
    return {recorder.made_entries(), was_deep};
}

void take_audit_sample(const OwnStack& context, SampledThread& thread, const Registers& registers, Weight weight,
                       Nanoseconds cpu, Nanoseconds now) noexcept {
    Recorder recorder(context, thread, now, cpu, true);
    record_sample(recorder, registers, weight, nullptr, cpu);
}

/// A turn on a shared CPU ends on a tick, whose signal comes as the next turn starts. The next sample may be elsewhere.
void record_queuing(const OwnStack& context, SampledThread& thread, const Registers& registers, const rusage& usage,
                    Nanoseconds cpu, Nanoseconds now) noexcept {
    const Nanoseconds queued = sampling_is_paused ? 0 : take_time_queued(thread, usage, cpu, now);
    if (queued == 0) return;
    Recorder recorder(context, thread, now, cpu, true);
    format::Frame frames[format::Stack::kMaxFrames];
    const auto [stack, state] =
        what_it_does(thread.team, recorder.walk(registers, {frames, Recorder::kOwnFrames}), frames);
    recorder.add_off_cpu(stack, Measure::queued, state, now - queued, now);
}

void take_sample(const OwnStack& context, SampledThread& thread, const siginfo_t& info,
                 const Registers& registers) noexcept {
    const Nanoseconds now = this_process.age();
    const bool is_on_tick = info.si_code == SI_TIMER;
    const rusage usage = own_usage();
    const Nanoseconds cpu_lately = cpu_time_in(usage) - thread.cpu_at_start;
    // The times of hardware counters are worked out from this. Those that take turns need it exact, whatever it costs.
    const bool shares_cpu = thread.clock.shares_cpu(cpu_lately, usage.ru_nivcsw);
    const bool needs_exact = process_plan.has_hardware_events && (!shares_cpu || thread.counters.take_turns());
    const bool usage_tells = is_on_tick && !needs_exact;
    const bool is_estimated = !is_on_tick && shares_cpu && !needs_exact;
    const Nanoseconds cpu = usage_tells    ? cpu_lately
                            : is_estimated ? thread.clock.estimate_task_clock(cpu_lately)
                                           : read_clock(thread_clock(0)) - thread.cpu_at_start;
    // Whatever comes before this is counted as the program's.
    const bool counts_handler = must_skip_own_counts(thread);
    if (counts_handler) thread.counters.update(usage, cpu);
    thread.timer_check_due = now + kTimerCheckInterval;
    thread.cost.calibrated += is_on_tick ? calibration::kTimerSignal : calibration::kTaskClockSignal;
    errand_time = 0;
    if (!is_estimated) process_cpu.read_if_due(now);

    const Weight weight = thread.clock.weigh(info, cpu, usage, {registers.pc, now});
    // Without a sample, open counters are left for the next one, which has a place for what they count.
    const bool has_read_counters = weight.measure != Measure::audit && (weight.time > 0 || !thread.counters.is_open());
    if (counts_handler && !has_read_counters) record_overflows(context, thread, cpu, now);
    if (!counts_handler && has_read_counters && !sampling_is_paused.load(std::memory_order_relaxed))
        thread.counters.update(usage, cpu);
    Taken taken{};
    if (weight.measure == Measure::audit) {
        take_audit_sample(context, thread, registers, weight, cpu, now);
        static_cast<void>(thread.clock.misses_tick(cpu));
    } else {
        taken = record_or_skip(context, thread, registers, weight, usage, cpu, now);
    }
    if (is_on_tick && weight.time == 0) record_queuing(context, thread, registers, usage, cpu, now);
    if (SampleClock::is_coarse(info, weight)) record_fact(context, thread, Measure::in_kernel, weight.time, cpu, now);
    if (is_on_tick) thread.clock.watch.show_rounds(thread.clock.state(), registers, thread.stack(), now, cpu);
    review_and_wake(context, thread, usage, cpu, now);

    // Time on the wall is cheaper to read, but a long stretch of it may include another process's turn.
    const Nanoseconds elapsed = this_process.age() - now;
    thread.clock.note_end_of_signal({registers.pc, now + elapsed});
    thread.clock.watch.pace.excuse(elapsed + calibration::kTaskClockSignal, this_process.start + now + elapsed);
    const bool was_slow = elapsed > 30 * kMicrosecond;
    const Nanoseconds spent = !was_slow      ? elapsed
                              : is_estimated ? time_on_cpu(elapsed, usage)
                                             : std::clamp<Nanoseconds>(thread.cpu_now() - cpu, 0, elapsed);
    const bool skips_counts = counts_handler || (has_read_counters && (taken.made_entries || was_slow));
    if (skips_counts || was_slow) {
        if (skips_counts && elapsed - spent > kMillisecond && errand_time > 0)
            record_own_sleep(context, thread, now, elapsed - spent);
        const rusage after = own_usage();
        if (skips_counts) thread.counters.skip_all(after, cpu + spent);
        collector_faults += after.ru_minflt - usage.ru_minflt;
        if (errand_time > 0) thread.off_cpu.skip_own_sleeps(after.ru_nvcsw - usage.ru_nvcsw, elapsed - spent);
    }
    // Walking a very deep stack must not crowd out the program. One slow sample may only have had more to set up.
    constexpr int kRestFactor = 20;
    if (format::is_cpu_sample(weight.measure) && weight.time > 0) {
        const Nanoseconds deep_walk = was_slow && taken.was_deep ? spent : 0;
        thread.clock.rest_until(cpu +
                                kRestFactor * std::min(deep_walk, std::exchange(thread.last_deep_walk, deep_walk)));
    }
    thread.cost.measured += spent;
}

}  // namespace

bool handle_sample_signal(const siginfo_t& info, const ucontext_t& interrupted) noexcept {
    if (!is_from_sample_clock(info)) return false;
    // A signal that is passed over loses no time: the next one's weight covers it.
    if (SampledThread* thread = this_thread; thread != nullptr && thread->claim.try_take()) {
        run_on(own_stack, [&](const OwnStack& context) {
            take_sample(context, *thread, info, registers_of(place_before_deliveries(interrupted)));
        });
        thread->claim.release();
    }
    return true;
}

bool record_sample(Recorder& recorder, const Registers& registers, Weight weight, const rusage* usage,
                   Nanoseconds cpu) noexcept {
    SampledThread& thread = recorder.thread();
    int64_t deltas[format::kMaxEvents];
    const std::span totals = usage != nullptr ? thread.counters.totals() : std::span<const EventTotal>();
    for (size_t i = 0; i < totals.size(); ++i) {
        deltas[i] = totals[i].count - std::exchange(thread.sampled_totals[i], totals[i].count);
    }
    format::Frame frames[format::Stack::kMaxFrames];
    const Walk walk = recorder.walk(registers, {frames, Recorder::kOwnFrames});
    OpenWait& wait = thread.off_cpu.wait;
    if (wait.registers.sp != 0 && has_jumped_out_of(wait, recorder, registers, walk, frames)) {
        wait = {};
        withdraw_wait(thread);
        thread.posting.is_under_way = false;
    }
    if (thread.label) {
        const OpenWait call{.registers = {reinterpret_cast<uintptr_t>(&record_sample), thread.files.labelled_at}};
        if (has_jumped_out_of(call, recorder, registers, walk, frames)) thread.label = {};
    }
    const auto [stack, state] = what_it_does(thread.team, walk, frames);
    recorder.add(stack, weight.measure, state, {1, weight.time, {deltas, totals.size()}});
    if (usage != nullptr) {
        const Nanoseconds now = recorder.now();
        if (const Nanoseconds queued = take_time_queued(thread, *usage, cpu, now); queued > 0)
            recorder.add_off_cpu(stack, Measure::queued, state, now - queued, now);
        record_overflows(recorder, registers.pc);
    }
    return walk.depth > walk.count;
}

void help_if_timer_is_late(SampledThread& thread, Nanoseconds now) noexcept {
    if (now < thread.timer_check_due && !thread.clock.watch.pace.has_finding()) return;
    thread.timer_check_due = now + kTimerCheckInterval;
    ++thread.off_cpu.clock_readings;
    const Nanoseconds cpu = read_clock(thread_clock(0)) - thread.cpu_at_start;
    if (!thread.clock.misses_tick(cpu) && !thread.clock.watch.pace.has_finding()) return;
    with_this_thread([&](const OwnStack& context, SampledThread& own) {
        const rusage usage = own_usage();
        if (!own.counters.is_open() && !sampling_is_paused) own.counters.update(usage, cpu);
        review_and_wake(context, own, usage, cpu, now);
        own.cost.measured += time_spent_since(now);
    });
}

}  // namespace strobo::collector
