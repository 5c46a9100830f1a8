#include "collector/sources/waits.h"

#include <cerrno>

#include "collector/sampled_counts/process_plan.h"
#include "collector/sampling/process_cpu.h"
#include "collector/sampling/wait_scope.h"
#include "collector/sources/clock_samples.h"
#include "collector/sources/open_waits.h"
#include "collector/store/writer.h"
#include "collector/system/calibration.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

Nanoseconds share_of(Nanoseconds time, Nanoseconds part, Nanoseconds whole) noexcept {
    if (part >= whole) return time;
    return static_cast<Nanoseconds>(static_cast<double>(time) * static_cast<double>(part) / static_cast<double>(whole));
}

}  // namespace

void record_wait(Recorder& recorder, const OpenWait& wait, Nanoseconds asleep) noexcept {
    const Team& team = recorder.thread().team;
    const Nanoseconds now = recorder.now();
    format::Frame frames[format::Stack::kMaxFrames];
    const Walk walk = recorder.walk_call(wait.function, wait.registers, frames);

    const bool was_queuing = recorder.thread().off_cpu.was_queuing();
    Nanoseconds closed = now;
    if (team.is_idle()) {
        const Nanoseconds closed_at = team.membership.opening->closed_at;
        closed = std::clamp(team.membership.is_valid() ? closed_at : 0, std::min(wait.began, now - asleep), now);
    }
    // A worker spins before it sleeps, so its sleep is the end of the wait. But it can lose its CPU at any point.
    const Nanoseconds idle =
        was_queuing ? share_of(asleep, now - closed, now - wait.began) : std::min(asleep, now - closed);
    const auto measure = was_queuing ? format::Measure::queued : format::Measure::off_cpu;
    recorder.add_off_cpu(with_opener(team, walk, frames), measure, team.waiting, closed - (asleep - idle), closed);
    recorder.add_off_cpu({{frames, walk.count}, walk.whole}, measure, format::OpenMpState::idle, now - idle, now);
}

void check_own_timer() noexcept {
    SampledThread* thread = this_thread;
    if (thread == nullptr || is_confined) return;
    thread->cost.calibrated += calibration::kTimedCall / 2;
    help_if_timer_is_late(*thread, this_process.age());
}

void look_closer_at_pace(SampledThread& thread, Nanoseconds now) noexcept {
    if (is_confined) return;
    const rusage usage = own_usage();
    ++thread.off_cpu.clock_readings;
    thread.clock.watch.pace.look_closer(now, usage_at(cpu_time_in(usage) - thread.cpu_at_start, usage));
    if (thread.clock.watch.pace.has_finding()) help_if_timer_is_late(thread, this_process.age());
}

void note_idle_poll() noexcept {
    SampledThread* thread = this_thread;
    // An audit finds such a pace at less cost.
    if (process_plan.perf_event_allowed || thread == nullptr || is_confined) return;
    if (const Nanoseconds now = monotonic_now(); thread->clock.watch.pace.on_idle_poll(now))
        look_closer_at_pace(*thread, now);
}

void open_wait(SampledThread& thread, OpenWait& wait) noexcept {
    if (is_confined) return;
    ++thread.cost.timed_calls;
    if (wait.kind == WaitKind::nap) thread.clock.watch.naps.add();
    // A handler can have jumped out of a call on a file.
    if (wait.kind != WaitKind::io) thread.label = {};
    if (wait.kind == WaitKind::yield) {
        thread.off_cpu.begin_yield(wait, this_process.age(), [] { return own_usage().ru_nvcsw; });
    } else {
        thread.off_cpu.begin(wait, this_process.age());
    }
    thread.off_cpu.wait = wait;
    post_wait(thread, wait);
}

[[gnu::noinline]] void record_long_call(SampledThread& thread, uintptr_t function, Nanoseconds length) noexcept {
    if (is_confined) return;
    const int saved_errno = errno;
    OpenWait wait{.function = function, .registers = current_registers(), .kind = WaitKind::io};
    const OpenWait outer = thread.off_cpu.wait;
    thread.off_cpu.begin_late(wait, this_process.age(), length);
    close_wait(thread, wait, outer);
    errno = saved_errno;
}

void close_wait(SampledThread& thread, const OpenWait& wait, const OpenWait& outer) noexcept {
    withdraw_wait(thread);
    if (is_confined) return;
    const Nanoseconds now = this_process.age();
    const Nanoseconds asleep = thread.off_cpu.end(wait, now);
    // A yield doesn't sleep, unless the process is suspended. That is no wait of the caller's.
    const bool was_suspended =
        wait.kind == WaitKind::yield && !thread.off_cpu.was_queuing() && asleep > 50 * kMillisecond;
    if (asleep > 0 && !was_suspended) {
        with_this_thread([&](const OwnStack& context, SampledThread& own) {
            process_cpu.read_if_due(now);
            const long before = own.program_region != 0 ? own_usage().ru_minflt : 0;
            {
                Recorder recorder(context, own, now, own.off_cpu.last_cpu_clock() - own.cpu_at_start, false,
                                  Patience::for_memory);
                record_wait(recorder, wait, asleep);
            }
            if (now > kLastingProcess) wake_writer_if_due(context, now);
            if (own.program_region != 0) collector_faults += own_usage().ru_minflt - before;
            own.cost.measured += time_spent_since(now);
            own.cost.calibrated += calibration::kSystemCall;
        });
    }
    thread.off_cpu.wait = outer;
    // A handler that waited has interrupted another wait, which goes on.
    if (outer.function != 0) post_wait(thread, outer);
    if (asleep == 0 && (wait.kind == WaitKind::yield || wait.kind == WaitKind::poll)) note_idle_poll();
    // After a sleep the CPU clock has just been read. A turn on a shared CPU starts on the tick, but sets no pace.
    const bool has_woken = asleep > 0 && !thread.off_cpu.was_queuing();
    if (asleep > 0 && !has_woken) thread.clock.watch.turn_ended_in_call = true;
    if (!has_woken || thread.clock.needs_help(thread.off_cpu.last_cpu_clock() - thread.cpu_at_start))
        help_if_timer_is_late(thread, now);
}

}  // namespace strobo::collector
