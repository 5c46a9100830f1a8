#include "collector/sampling/sample_clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#include <utility>

#include "collector/sampled_counts/process_plan.h"
#include "collector/sampling/brief_threads.h"
#include "collector/sampling/perf_warmth.h"
#include "collector/signals/sample_signal.h"
#include "collector/system/architecture.h"
#include "collector/system/calibration.h"
#include "collector/system/errand.h"
#include "collector/system/fallbacks.h"
#include "collector/system/limits.h"
#include "collector/system/log.h"
#include "collector/system/memory.h"
#include "collector/system/this_process.h"
#include "collector/unwind/image.h"

namespace strobo::collector {
namespace {

using Role = SampleSchedule::Role;

constinit ClockRates clock_rates{};
bool timers_are_quiet;

/// How many timers the process may have. With `prefers_task_clocks`, only threads that can't get one of those do.
std::atomic<int64_t> timer_allowance, timers_in_use, task_clocks_in_use;
std::atomic<bool> prefers_task_clocks;
constinit BriefThreads brief_threads;

uint64_t random_for(int tid) noexcept {
    return (static_cast<uint64_t>(monotonic_now()) + tid) * 0x9e3779b97f4a7c15 >> 16;
}

bool kernel_has_quiet_timers() noexcept {
    utsname system{};
    raw_call(SYS_uname, &system);
    std::string_view release = system.release;
    // RHEL 9 has the later kernels' way on every architecture.
    if (release.find(".el9") != std::string_view::npos) return true;
    const auto major = static_cast<int>(number_in(take_field(release, '.')));
    const auto minor = static_cast<int>(number_in(release));
    return std::pair(major, minor) >= std::pair(kFirstKernelWithQuietTimers[0], kFirstKernelWithQuietTimers[1]);
}

/// A user-mode task clock that signals the thread. Returns its mapping, or null.
void* open_task_clock(int tid, Nanoseconds period) noexcept {
    perf_event_attr event{};
    event.size = sizeof event;
    event.type = PERF_TYPE_SOFTWARE;
    event.config = PERF_COUNT_SW_TASK_CLOCK;
    event.sample_period = period;
    event.exclude_kernel = event.exclude_hv = 1;
    const long descriptor = raw_call(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0) return nullptr;
    const f_owner_ex owner{F_OWNER_TID, tid};
    const bool signals = raw_call(SYS_fcntl, descriptor, F_SETOWN_EX, &owner) == 0 &&
                         raw_call(SYS_fcntl, descriptor, F_SETSIG, sample_signal) == 0 &&
                         raw_call(SYS_fcntl, descriptor, F_SETFL, O_ASYNC) == 0;
    void* page = signals ? map_read_only(descriptor, page_bytes) : nullptr;
    raw_call(SYS_close, descriptor);
    return page;
}

/// Each takes a mapping, and a page of locked memory. Audits stay within what the kernel sets aside for perf events.
bool has_room_for_task_clock(Role role) noexcept {
    constexpr int64_t kMostTaskClocks = 4096;
    const int64_t in_use = task_clocks_in_use;
    return in_use < kMostTaskClocks &&
           (role == Role::main || in_use * static_cast<int64_t>(page_bytes) < process_plan.locked_bytes_for_clocks);
}

}  // namespace

void plan_timer_allowance() noexcept {
    constexpr rlim_t kRoomy = 1024;
    const rlim_t limit = std::min<rlim_t>(soft_limit(RLIMIT_SIGPENDING), INT32_MAX);
    timer_allowance = static_cast<int64_t>(limit / 4);
    prefers_task_clocks = !timers_are_quiet || limit < kRoomy;
}

std::string_view plan_clocks(uint32_t rate, bool is_rank) noexcept {
    has_fellow_processes = is_rank;
    clock_rates = {kSecond / rate, kernel_tick(), is_go_code(getauxval(AT_ENTRY))};
    real_time_offset = read_clock(CLOCK_REALTIME) - monotonic_now();
    timers_are_quiet = !fallbacks.clock && kernel_has_quiet_timers();
    plan_timer_allowance();
    if (prefers_task_clocks && process_plan.perf_event_allowed) return "user-mode task-clock";
    return clock_rates.period < clock_rates.tick ? "task-clock and CPU timer" : "CPU timer";
}

Nanoseconds planned_tick() noexcept { return clock_rates.tick; }

bool clocks_need_perf_at_once() noexcept {
    return prefers_task_clocks || clock_rates.period < clock_rates.tick || clock_rates.sleeps_unseen;
}

bool is_from_sample_clock(const siginfo_t& info) noexcept {
    return info.si_code == POLL_IN || (info.si_code == SI_TIMER && info.si_value.sival_ptr == &clock_rates);
}

void forget_clocks_after_fork() noexcept {
    timers_in_use = task_clocks_in_use = 0;
    brief_threads.forget();
    has_fellow_processes = true;
    forget_mappings_after_fork();
}

bool SampleClock::create_timer() noexcept {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = sample_signal;
    event.sigev_value.sival_ptr = &clock_rates;
    event._sigev_un._tid = tid_;
    // On the exact clock it would pick the first tick after each expiry, and so favour ticks that follow missed ones.
    const clockid_t clock = thread_clock(tid_, CpuClock::ticks);
    has_timer_ = timers_in_use < timer_allowance && raw_call(SYS_timer_create, clock, &event, &timer_) == 0;
    if (has_timer_) ++timers_in_use;
    return has_timer_;
}

void SampleClock::delete_timer() noexcept {
    if (!std::exchange(has_timer_, false)) return;
    raw_call(SYS_timer_delete, timer_);
    --timers_in_use;
}

void SampleClock::arm_timer(bool every_tick, Nanoseconds cpu) noexcept {
    const Nanoseconds first = schedule_.use_timer(every_tick, cpu);
    const itimerspec times{timespec_of(schedule_.timer_interval()), timespec_of(first)};
    raw_call(SYS_timer_settime, timer_, 0, &times, nullptr);
}

void SampleClock::close_task_clock() noexcept {
    if (task_clock_ == nullptr) return;
    unmap_unlisted(std::exchange(task_clock_, nullptr), page_bytes);
    --task_clocks_in_use;
}

void SampleClock::change_task_clock(const OwnStack& /*context*/, SampleSchedule::TaskClock wanted,
                                    Nanoseconds cpu) noexcept {
    if (wanted.period != schedule_.task_clock().period) {
        close_task_clock();
        if (wanted.role != Role::none && process_plan.perf_event_allowed && has_room_for_task_clock(wanted.role)) {
            run_errand([&] { task_clock_ = open_task_clock(tid_, wanted.period); });
            task_clocks_in_use += task_clock_ != nullptr ? 1 : 0;
        }
        if (wanted.role != Role::none)
            debug("thread ", tid_, task_clock_ != nullptr ? " has a task-clock of " : " was refused a task-clock of ",
                  wanted.period, " ns");
    }
    if (wanted.role != Role::none && task_clock_ == nullptr) {
        refused_until_ = cpu + kSecond;
        if (clock_rates.period < clock_rates.tick) flags_ |= format::thread_without_task_clock;
        wanted = {};
    }
    if (wanted.role == Role::main) ticks_met_ = -1;
    if (wanted.role == Role::main && has_timer_) tick_was_in_kernel();
    schedule_.use_task_clock(wanted, cpu);
}

/// The old one is kept until there is a new one, since the program may have given up the right to open any.
void SampleClock::change_period_if_due(const OwnStack& /*context*/, Nanoseconds cpu) noexcept {
    const Nanoseconds period = schedule_.take_next_period(cpu);
    if (period == 0 || !process_plan.perf_event_allowed) return;
    void* opened = nullptr;
    run_errand([&] { opened = open_task_clock(tid_, period); });
    if (opened == nullptr) return;
    unmap_unlisted(std::exchange(task_clock_, opened), page_bytes);
    schedule_.use_next_period(period, cpu);
}

bool SampleClock::start_off_tick(const OwnStack& context, Nanoseconds cpu, uint64_t random) noexcept {
    schedule_.start(clock_rates, cpu, false, true, random);
    change_task_clock(context, schedule_.wanted_task_clock(cpu), cpu);
    return task_clock_ != nullptr;
}

void SampleClock::start_on_tick(const OwnStack& context, Nanoseconds cpu, bool is_eager, uint64_t random) noexcept {
    schedule_.start(clock_rates, cpu, true, is_eager, random);
    if (const auto wanted = schedule_.wanted_task_clock(cpu); wanted.role != Role::none)
        change_task_clock(context, wanted, cpu);
    arm_timer(true, cpu);
}

void SampleClock::start(const OwnStack& context, int tid, Nanoseconds cpu, bool is_eager) noexcept {
    const SampleClock before = std::exchange(*this, {});
    flags_ = before.flags_;
    tid_ = tid;
    ticks_met_ = cpu == 0 ? 0 : -1;
    const uint64_t random = random_for(tid);
    watch = before.watch;
    watch.start(tid, clock_rates.tick, cpu, random);
    if (cpu == 0 && !prefers_task_clocks && process_plan.perf_event_allowed && brief_threads.next_needs_task_clock() &&
        perf_is_warm() && has_room_for_task_clock(Role::audit)) {
        is_off_tick_while_brief_ = start_off_tick(context, cpu, random);
        if (is_off_tick_while_brief_) return;
    }
    if (prefers_task_clocks || !create_timer()) {
        if (start_off_tick(context, cpu, random)) {
            flags_ |= format::thread_user_mode_only;
            return;
        }
        if (!create_timer()) {
            flags_ = format::thread_without_timer;
            return;
        }
    }
    start_on_tick(context, cpu, is_eager, random);
    if (cpu == 0 && task_clock_ == nullptr) flags_ |= format::thread_started_on_tick;
}

void SampleClock::stop() noexcept {
    // A process's first thread has used time before its clock started.
    if (has_timer_ && ticks_met_ >= 0 && tid_ != this_process.pid)
        brief_threads.add(read_clock(thread_clock(tid_)), ticks_met_, clock_rates.tick);
    delete_timer();
    close_task_clock();
    tid_ = 0;
}

bool SampleClock::tick_was_in_kernel() noexcept {
    const Nanoseconds system_ticks =
        read_clock(thread_clock(tid_, CpuClock::ticks)) - read_clock(thread_clock(tid_, CpuClock::user_ticks));
    return system_ticks - std::exchange(last_system_ticks_, system_ticks) >= clock_rates.tick / 2;
}

bool SampleClock::shares_cpu(Nanoseconds cpu_lately, long preemptions) noexcept {
    constexpr Nanoseconds kLately = 20 * kMillisecond;
    if (std::exchange(preemptions_, preemptions) != preemptions) shares_cpu_until_ = cpu_lately + kLately;
    return cpu_lately < shares_cpu_until_;
}

Weight SampleClock::weigh(const siginfo_t& info, Nanoseconds cpu, const rusage& usage, Interruption at) noexcept {
    if (tid_ == 0) return {};
    if (info.si_code == SI_TIMER) watch.on_tick(state(), cpu, usage);
    if (info.si_code == SI_TIMER && ticks_met_ >= 0) ++ticks_met_;
    const bool was_held_up = at.pc == last_signal_.pc && at.time - last_signal_.time < 50 * kMicrosecond;
    const auto in_kernel = [&] { return schedule_.task_clock().role == Role::main && tick_was_in_kernel(); };
    Weight weight =
        info.si_code == SI_TIMER ? schedule_.on_timer(cpu, in_kernel(), was_held_up) : schedule_.on_task_clock(cpu);
    if (weight.time <= 0) return {};
    if (weight.measure == format::Measure::audit) return weight;
    carried_ += weight.time;
    return {cpu < resting_until_ ? 0 : std::exchange(carried_, 0), weight.measure};
}

void SampleClock::settle(const OwnStack& context, Nanoseconds cpu) noexcept {
    if (task_clock_ == nullptr || schedule_.task_clock().role != Role::main) return;
    schedule_.skip_random_start();
    if (const auto wanted = schedule_.wanted_task_clock(cpu); wanted.role == Role::main)
        change_task_clock(context, wanted, cpu);
}

void SampleClock::review(const OwnStack& context, Nanoseconds cpu, const SwitchBudget& budget) noexcept {
    if (tid_ == 0) return;
    if (has_timer_ && prefers_task_clocks && timers_are_quiet && process_plan.perf_event_allowed &&
        cpu >= refused_until_ && perf_is_warm()) {
        // The program has lowered its limit on pending signals.
        stop();
        return start(context, static_cast<int>(raw_call(SYS_gettid)), cpu, false);
    }
    if (is_off_tick_while_brief_ && (cpu > BriefThreads::kLongestLife || task_clock_ == nullptr) && create_timer()) {
        is_off_tick_while_brief_ = false;
        close_task_clock();
        return start_on_tick(context, cpu, false, random_for(tid_));
    }
    SampleSchedule::TaskClock wanted = schedule_.wanted_task_clock(cpu);
    if (has_timer_ && wanted.role != Role::none && !budget.affords_task_clock()) {
        if (clock_rates.period < clock_rates.tick && budget.is_settled()) flags_ |= format::thread_task_clock_closed;
        wanted = {};
    }
    const bool can_change = wanted.role == Role::none || (cpu >= refused_until_ && (!has_timer_ || perf_is_warm()));
    if (wanted != schedule_.task_clock() && can_change) change_task_clock(context, wanted, cpu);
    change_period_if_due(context, cpu);
    if (const bool every_tick = schedule_.wants_every_tick(cpu);
        has_timer_ && every_tick != schedule_.fires_every_tick())
        arm_timer(every_tick, cpu);
}

bool SampleClock::is_coarse(const siginfo_t& info, Weight weight) noexcept {
    return info.si_code == SI_TIMER && weight.measure == format::Measure::cpu && weight.time > 0 &&
           clock_rates.period < clock_rates.tick;
}

Nanoseconds SampleClock::cost_of_a_switch() const noexcept {
    if (task_clock_ == nullptr) return 0;
    return schedule_.task_clock().period < clock_rates.tick ? calibration::kSwitchWithFastClock
                                                            : calibration::kSwitchWithSlowClock;
}

bool SampleClock::needs_help(Nanoseconds cpu) noexcept {
    watch.pace.on_wake(monotonic_now(), cpu);
    return watch.pace.has_finding() || misses_tick(cpu);
}

bool SampleClock::misses_tick(Nanoseconds cpu) noexcept {
    return tid_ != 0 && schedule_.task_clock().role != Role::main && cpu >= refused_until_ &&
           schedule_.finds_timer_late(cpu);
}

}  // namespace strobo::collector
