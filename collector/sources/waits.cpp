#include "collector/sources/waits.h"

#include "collector/sampling/wait_scope.h"
#include "collector/sources/clock_samples.h"
#include "collector/store/writer.h"
#include "collector/system/calibration.h"
#include "collector/system/this_process.h"

namespace strobo::collector {

void record_wait(Recorder& recorder, const OpenWait& wait, Nanoseconds asleep) noexcept {
    const Team& team = recorder.thread().team;
    const Nanoseconds now = recorder.now();
    format::Frame frames[format::Stack::kMaxFrames];
    frames[0] = recorder.frame_at(wait.function);
    Walk walk{0, 0, true};
    if (wait.registers.pc != 0) walk = recorder.walk(wait.registers, {frames + 1, Recorder::kOwnFrames});
    ++walk.count;

    // A worker spins before it sleeps, so its sleep is the end of the wait.
    Nanoseconds idle_from = now;
    if (team.is_idle()) {
        const Nanoseconds closed = team.membership.opening->closed_at;
        idle_from = std::clamp(team.membership.is_valid() ? closed : 0, now - asleep, now);
    }
    recorder.add_sleep(with_opener(team, walk, frames), team.waiting, now - asleep, idle_from);
    recorder.add_sleep({{frames, walk.count}, walk.whole}, format::OpenMpState::idle, idle_from, now);
}

void check_own_timer() noexcept {
    SampledThread* thread = this_thread;
    if (thread == nullptr || is_confined) return;
    thread->cost.calibrated += calibration::kTimedCall / 2;
    help_if_timer_is_late(*thread, this_process.age());
}

void open_wait(SampledThread& thread, OpenWait& wait) noexcept {
    if (is_confined) return;
    ++thread.cost.timed_calls;
    if (wait.kind == WaitKind::yield) {
        thread.off_cpu.begin_yield(wait, this_process.age(), [] { return own_usage().ru_nvcsw; });
    } else {
        thread.off_cpu.begin(wait, this_process.age());
    }
    thread.off_cpu.wait = wait;
}

void close_wait(SampledThread& thread, const OpenWait& wait, const OpenWait& outer) noexcept {
    if (is_confined) return;
    const Nanoseconds now = this_process.age();
    const Nanoseconds asleep = thread.off_cpu.end(wait, now);
    if (asleep > 0) {
        with_this_thread([&](const OwnStack& context, SampledThread& own) {
            const long before = own.program_region != 0 ? own_usage().ru_minflt : 0;
            {
                Recorder recorder(context, own, now, own.off_cpu.last_cpu_clock() - own.cpu_at_start, false,
                                  Patience::for_memory);
                record_wait(recorder, wait, asleep);
            }
            // A script's shells each wait for a moment and end, and are not worth the writer's thread.
            constexpr Nanoseconds kLasting = 20 * kMillisecond;
            if (now > kLasting) wake_writer_if_due(context, now);
            if (own.program_region != 0) collector_faults += own_usage().ru_minflt - before;
            own.cost.measured += time_spent_since(now);
            own.cost.calibrated += calibration::kSystemCall;
        });
    }
    thread.off_cpu.wait = outer;
    // After a sleep the CPU clock has just been read.
    if (asleep == 0 || thread.clock.needs_help(thread.off_cpu.last_cpu_clock() - thread.cpu_at_start))
        help_if_timer_is_late(thread, now);
}

}  // namespace strobo::collector
