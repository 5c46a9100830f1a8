#include "collector/sampling/sample_clock.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include <utility>

#include "collector/signals/sample_signal.h"
#include "collector/system/architecture.h"
#include "collector/system/errand.h"
#include "collector/system/fallbacks.h"
#include "collector/system/log.h"
#include "collector/system/memory.h"
#include "runtime/format/schema.h"

namespace strobo::collector {
namespace {

struct ClockPlan {
    Nanoseconds period, tick;
    bool timer_is_quiet;
    size_t page_size;
} clock_plan;

bool kernel_has_quiet_timers() noexcept {
    utsname system{};
    raw_call(SYS_uname, &system);
    std::string_view release = system.release;
    const auto major = static_cast<int>(number_in(take_field(release, '.')));
    const auto minor = static_cast<int>(number_in(release));
    return std::pair(major, minor) >= std::pair(kFirstKernelWithQuietTimers[0], kFirstKernelWithQuietTimers[1]);
}

/// A user-mode task clock that signals the thread. Returns its mapping, or null.
void* open_task_clock(int tid) noexcept {
    perf_event_attr event{};
    event.size = sizeof event;
    event.type = PERF_TYPE_SOFTWARE;
    event.config = PERF_COUNT_SW_TASK_CLOCK;
    event.sample_period = clock_plan.period;
    event.exclude_kernel = event.exclude_hv = 1;
    const long descriptor = raw_call(SYS_perf_event_open, &event, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0) return nullptr;
    const f_owner_ex owner{F_OWNER_TID, tid};
    const bool signals = raw_call(SYS_fcntl, descriptor, F_SETOWN_EX, &owner) == 0 &&
                         raw_call(SYS_fcntl, descriptor, F_SETSIG, kSampleSignal) == 0 &&
                         raw_call(SYS_fcntl, descriptor, F_SETFL, O_ASYNC) == 0;
    const long page =
        signals ? raw_call(SYS_mmap, nullptr, clock_plan.page_size, PROT_READ, MAP_SHARED, descriptor, 0) : -1;
    raw_call(SYS_close, descriptor);
    return call_failed(page) ? nullptr : pointer_to<void>(page);
}

}  // namespace

std::string_view plan_clocks(uint32_t rate) noexcept {
    timespec tick{};
    raw_call(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    clock_plan = {kSecond / rate, nanoseconds_of(tick), !fallbacks.clock && kernel_has_quiet_timers(),
                  getauxval(AT_PAGESZ)};
    if (!clock_plan.timer_is_quiet) return "user-mode task-clock";
    return clock_plan.period < clock_plan.tick ? "task-clock and CPU timer" : "CPU timer";
}

bool is_from_sample_clock(const siginfo_t& info) noexcept {
    return info.si_code == POLL_IN || (info.si_code == SI_TIMER && info.si_value.sival_ptr == &clock_plan);
}

bool SampleClock::start_timer() noexcept {
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = kSampleSignal;
    event.sigev_value.sival_ptr = &clock_plan;
    event._sigev_un._tid = tid_;
    has_timer_ = raw_call(SYS_timer_create, thread_clock(0), &event, &timer_) == 0;
    if (!has_timer_) return false;
    // A timer fires at the first tick after it is due. With this first expiry, every moment of the thread has the same
    // chance of a sample, however short its life.
    const auto [period, tick, quiet, page_size] = clock_plan;
    const uint64_t random = (static_cast<uint64_t>(monotonic_now()) + tid_) * 0x9e3779b97f4a7c15 >> 16;
    const Nanoseconds first = std::max(static_cast<Nanoseconds>(random % period) - tick, kMicrosecond);
    first_due_ = weighed_ + first;
    // An early signal of no weight lets a thread that lasts open its counters, however low the rate.
    constexpr Nanoseconds kLasting = 1000 * kMicrosecond;
    arm_timer(std::min(first, kLasting));
    return true;
}

void SampleClock::arm_timer(Nanoseconds first) const noexcept {
    // An interval of a whole tick would miss each tick that the thread had not run all of.
    const Nanoseconds interval = clock_plan.period > clock_plan.tick ? clock_plan.period : clock_plan.tick / 8;
    const itimerspec times{timespec_of(interval), timespec_of(first)};
    raw_call(SYS_timer_settime, timer_, 0, &times, nullptr);
}

void SampleClock::start_task_clock(Nanoseconds cpu) noexcept {
    run_errand([&] { task_clock_ = open_task_clock(tid_); });
    last_task_signal_ = cpu;
    last_system_ticks_ = system_ticks();
    debug("thread ", tid_, task_clock_ != nullptr ? " has a task-clock" : " was refused a task-clock");
}

void SampleClock::start(int tid, Nanoseconds cpu) noexcept {
    *this = {};
    tid_ = tid;
    weighed_ = cpu;
    if (clock_plan.timer_is_quiet && start_timer()) return;
    start_task_clock(cpu);
    if (task_clock_ == nullptr && !start_timer()) flags_ = format::thread_without_timer;
}

void SampleClock::stop() noexcept {
    if (std::exchange(has_timer_, false)) raw_call(SYS_timer_delete, timer_);
    if (task_clock_ != nullptr) unmap_pages(std::exchange(task_clock_, nullptr), clock_plan.page_size);
}

Nanoseconds SampleClock::system_ticks() const noexcept {
    return read_clock(thread_clock(tid_, CpuClock::ticks)) - read_clock(thread_clock(tid_, CpuClock::user_ticks));
}

Nanoseconds SampleClock::weigh_timer(Nanoseconds cpu) noexcept {
    if (task_clock_ != nullptr) {
        // The task clock is silent in the kernel. A tick that found the thread there takes the time that it missed.
        const Nanoseconds before = std::exchange(last_system_ticks_, system_ticks());
        if (last_system_ticks_ - before < clock_plan.tick / 2) return 0;
        const Nanoseconds missed = std::max<Nanoseconds>(cpu - clock_plan.period / 2 - weighed_, 0);
        weighed_ += missed;
        return missed;
    }
    if (cpu < first_due_) {
        arm_timer(std::exchange(first_due_, 0) - cpu);
        return 0;
    }
    const Nanoseconds elapsed = cpu - std::exchange(weighed_, cpu);
    if (std::exchange(has_sampled_, true)) return elapsed;
    if (clock_plan.period < clock_plan.tick) {
        start_task_clock(cpu);
        if (task_clock_ == nullptr) flags_ = format::thread_without_task_clock;
    }
    return std::max(clock_plan.period, clock_plan.tick);
}

Nanoseconds SampleClock::weigh_task_clock(Nanoseconds cpu) noexcept {
    const Nanoseconds elapsed = cpu - std::exchange(last_task_signal_, cpu);
    // Its earlier expiries in this time fell in the kernel, and are not this sample's.
    const Nanoseconds weight =
        elapsed / std::max<Nanoseconds>((elapsed + clock_plan.period / 2) / clock_plan.period, 1);
    weighed_ += weight;
    return weight;
}

Nanoseconds SampleClock::weigh(const siginfo_t& info, Nanoseconds cpu) noexcept {
    const Nanoseconds weight = info.si_code == SI_TIMER ? weigh_timer(cpu) : weigh_task_clock(cpu);
    carried_ += weight;
    return weight == 0 || cpu < resting_until_ ? 0 : std::exchange(carried_, 0);
}

}  // namespace strobo::collector
