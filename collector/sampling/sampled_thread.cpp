#include "collector/sampling/sampled_thread.h"

#include "collector/python/mixed_stack.h"
#include "collector/sampled_counts/process_plan.h"
#include "collector/sampling/perf_warmth.h"
#include "collector/sampling/process_cpu.h"
#include "collector/sources/amounts.h"
#include "collector/sources/open_waits.h"
#include "collector/sources/overflows.h"
#include "collector/sources/resident_memory.h"
#include "collector/sources/waits.h"
#include "collector/store/jit_symbols.h"
#include "collector/store/store.h"
#include "collector/store/writer.h"
#include "collector/system/calibration.h"
#include "collector/system/errand.h"
#include "collector/system/log.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

long switches_in(const rusage& usage) noexcept { return usage.ru_nvcsw + usage.ru_nivcsw; }

/// What the run's descendants have used, if this process opened it, and otherwise -1.
Nanoseconds cpu_of_children() noexcept {
    if (this_run.opener.pid != this_process.pid) return -1;
    return std::max<Nanoseconds>(settings::opener_from_now().children_cpu - this_run.opener.children_cpu, 0);
}

/// Negative if the kernel doesn't say.
Nanoseconds read_time_queued(const FileAccess& access, int tid) noexcept {
    char buffer[128];
    std::string_view text =
        File(access, Text<64>("/proc/self/task/", tid, "/schedstat").c_str(), O_RDONLY).read_at(0, buffer);
    const bool has_run = number_in(take_field(text, ' ')) > 0;
    return has_run ? static_cast<Nanoseconds>(number_in(text)) : -1;
}

/// The kernel's figure goes on through an exec. A program that only launches the next has too little to be worth
/// reading.
Nanoseconds time_queued_before_exec(const OwnStack& context, int tid) noexcept {
    constexpr long kLaunchersSwitches = 12;
    Nanoseconds queued = 0;
    if (switches_in(own_usage()) > kLaunchersSwitches)
        with_file_access(context, -1, [&](const FileAccess& access) { queued = read_time_queued(access, tid); });
    return std::max<Nanoseconds>(queued, 0);
}

}  // namespace

void SampledThread::begin(const OwnStack& context, const ThreadOrigin& origin) noexcept {
    tid_ = origin.tid;
    serial_ = origin.serial;
    if (serial_ != 0) ++started_threads_alive;
    stack_ = origin.stack;
    const Nanoseconds now = this_process.age();
    started_ = origin.unsampled > 0 ? this_process.age_when_loaded : now;
    cpu_at_start = origin.cpu_clock - origin.unsampled;
    cost = {.calibrated = origin.serial != 0 ? calibration::kThreadInKernel : 0};
    last_deep_walk = name_due_ = timer_check_due = flags_ = 0;
    last_table = nullptr;
    budget_ = {};
    io_budget = {};
    allowed_cpus_ = {};
    queued_ = -1;
    queued_before_ = origin.may_wait && origin.serial == 0 ? time_queued_before_exec(context, tid_) : 0;
    posting.is_under_way = false;
    has_had_event_ = false;
    switches_at_start_ = switches_seen_ = switches_in(origin.usage);
    unloads_seen = unload_count;
    std::fill_n(sampled_totals, event_names().size(), 0);
    program_region = 0;
    label = {};
    team.number_plus_one = team.depth = 0;
    team.waiting = format::OpenMpState::none;
    team.told_of_wait_at = 0;
    team.is_in_single = false;
    team.membership = {};
    off_cpu.start(now, origin.cpu_clock, planned_tick());
    debug("thread ", tid_, " begins");
    clock.forget_troubles();
    clock.start(context, tid_, origin.unsampled, origin.may_wait);
    // Opening a task-clock is most of what a brief thread costs.
    if (origin.serial != 0 && clock.cost_of_a_switch() > 0) cost.measured += cpu_now();
    // Last, or events that wait for their turn would take our time here for the program's.
    const auto early = origin.may_wait ? counts_after_early_start : std::nullopt;
    // A process's first thread has just taken the faults for the collector's pages, and those are not the program's.
    counters.start(tid_, early ? early->as_usage() : origin.serial == 0 ? own_usage() : origin.usage);
    if (counters.is_open()) counters.count_from(cpu_now());
}

void SampledThread::review(const OwnStack& context, const rusage& usage, Nanoseconds cpu) noexcept {
    const long switches = switches_in(usage) - std::exchange(switches_seen_, switches_in(usage));
    const bool has_counters =
        counters.is_open() && process_plan.perf_event_allowed && process_plan.plan.counter_count > 0;
    const Nanoseconds for_open_events =
        (has_counters ? calibration::kSwitchWithCounters : 0) + clock.cost_of_a_switch();
    has_had_event_ = has_had_event_ || for_open_events > 0;
    const Nanoseconds for_events = std::max(for_open_events, has_had_event_ ? calibration::kSwitchAfterEvents : 0);
    cost.calibrated += switches * (calibration::kSwitch + for_events);
    budget_.update(cpu, switches_seen_ - switches_at_start_);
    clock.review(context, cpu, budget_);
    update_amounts(context, *this, Occasion::sample);
    ask_for_new_jit_symbols();
    review_resident_memory(context, *this, usage, cpu);

    // Events that the user named stay open whatever they cost. A thread that has hardly run is not worth the others.
    if (!process_plan.defaults || !process_plan.perf_event_allowed || cpu < kMillisecond) return;
    if (!budget_.affords_counters()) {
        if (budget_.is_settled()) flags_ |= format::thread_events_closed;
        if (counters.is_open()) counters.close_counters();
    } else if (!counters.is_open() && !sampling_is_paused && perf_is_warm()) {
        counters.open_defaults();
        counters.count_from(cpu_now());
    }
}

bool SampledThread::wants_python_frames() noexcept {
    return python::is_present() && python_walks_.affords(this_process.age(), 250 * kMicrosecond);
}

void SampledThread::restart_clock(const OwnStack& context) noexcept {
    clock.stop();
    clock.start(context, tid_, cpu_now(), false);
}

void SampledThread::set_name(std::string_view name, Nanoseconds now) noexcept {
    std::ranges::fill(name_, 0);
    std::copy_n(name.data(), std::min(name.size(), sizeof name_), name_);
    // Threads are mostly named as they start.
    name_due_ = now + std::min((now - started_) / 2, 10 * kSecond) + 1;
}

void SampledThread::describe(uint64_t* row, Nanoseconds now, Nanoseconds cpu) noexcept {
    using namespace format;
    if (now >= name_due_) set_name(OwnName().text, now);
    row[thread_serial] = serial_;
    row[thread_tid] = tid_;
    std::memcpy(row + thread_name, name_, sizeof name_);
    row[thread_openmp_number] = team.number_plus_one;
    row[thread_start] = started_;
    row[thread_last_seen] = now;
    row[thread_cpu] = std::max<Nanoseconds>(cpu, 0);
    row[thread_overhead] = cost.measured;
    row[thread_doubtful_cpu] = clock.watch.doubtful_cpu(clock.state());
    row[thread_sleeps] = clock.watch.sleeps().sleeps;
    row[thread_scatter] = clock.watch.sleeps().scatter;
    row[thread_children_cpu] = serial_ == 0 || cpu >= kMillisecond ? cpu_of_children() + 1 : 0;
    row[thread_process_cpu] = process_cpu.lately();
    row[thread_queued] = queued_ < 0 ? 0 : queued_ - queued_before_ + off_cpu.stolen() + 1;
    std::ranges::copy(allowed_cpus_.words_at(tid_, cpu), row + thread_allowed_cpus);
    const bool has_untimed_io = 10 * io_budget.ticks_used_up() * planned_tick() > now - started_;
    row[thread_flags] = flags_ | clock.flags() | (has_untimed_io ? uint32_t{thread_with_untimed_io} : 0);
    row[thread_calibrated_overhead] = cost.calibrated + cost.passed_calls * calibration::kPassedCall +
                                      cost.timed_calls * calibration::kTimedCall +
                                      off_cpu.clock_readings * calibration::kSystemCall;
    uint64_t* event = row + thread_first_event;
    for (const EventTotal& total : counters.totals()) {
        *event++ = total.count;
        *event++ = uint64_t{total.share} << 8 | total.status;
    }
}

void SampledThread::read_counters() noexcept {
    const Nanoseconds cpu = cpu_now();
    if (cpu >= 0 && !sampling_is_paused) counters.read_before_end(cpu, this == this_thread);
}

bool SampledThread::may_have_queued(Nanoseconds now, Nanoseconds cpu) const noexcept {
    return cpu >= kMillisecond && now - started_ - cpu >= 5 * kMillisecond;
}

void SampledThread::settle(const FileAccess& context, const rusage* usage, std::string_view name) noexcept {
    update_amounts(context, *this, Occasion::process_end);
    const Nanoseconds now = this_process.age();
    const Nanoseconds cpu = cpu_now();
    if (cpu < 0) return;  // It left by a raw exit call.
    if (!sampling_is_paused) counters.update_from_outside(usage, cpu);
    set_name(name, now);
    if (may_have_queued(now, cpu)) queued_ = read_time_queued(context, tid_);
    Recorder recorder(context, *this, now, cpu);
    recorder.describe_thread();
    if (const OpenWait wait = off_cpu.wait; wait.function != 0) {
        if (const Nanoseconds asleep = off_cpu.end(wait, now, tid_); asleep > 0) record_wait(recorder, wait, asleep);
    }
    if (!sampling_is_paused) record_overflows(recorder);
    if (!sampling_is_paused && this == this_thread && usage != nullptr) record_counts_at_end(recorder, *usage);
}

void SampledThread::end(const OwnStack& context) noexcept {
    update_amounts(context, *this, Occasion::thread_end);
    const Nanoseconds now = this_process.age();
    clock.end();
    const Nanoseconds cpu = read_clock(thread_clock(0)) - cpu_at_start;
    if (sampling_is_paused) {
        counters.skip_all(own_usage(), cpu);
    } else {
        counters.update(own_usage(), cpu);
    }
    withdraw_wait(*this);
    if (may_have_queued(now, cpu))
        with_file_access(context, -1, [&](const FileAccess& access) { queued_ = read_time_queued(access, tid_); });
    name_due_ = 0;
    flags_ |= format::thread_ended;
    {
        Recorder recorder(context, *this, now, cpu, false, Patience::for_writer);
        record_overflows(recorder);
        recorder.describe_thread();
        if (!recorder.has_table()) count_dropped_thread();
    }
    counters.close();
    debug("thread ", tid_, " ends after ", cpu / kMicrosecond, " us of CPU time");
    tid_ = 0;
    own_process_cpu += time_spent_since(now);
    serial_ != 0 ? --started_threads_alive : ++other_threads_gone;
    if (!wake_writer_if_due(context, now)) let_writer_finish_unseen();
}

}  // namespace strobo::collector
