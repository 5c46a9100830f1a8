#include "collector/sampling/process_start.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "collector/files/io_totals.h"
#include "collector/files/stream_calls.h"
#include "collector/sampled_counts/process_plan.h"
#include "collector/sampling/hand_over.h"
#include "collector/sampling/launcher_relay.h"
#include "collector/sampling/perf_warmth.h"
#include "collector/sampling/process_cpu.h"
#include "collector/sampling/process_end.h"
#include "collector/sampling/thread_life.h"
#include "collector/sampling/wait_scope.h"
#include "collector/signals/mask.h"
#include "collector/sources/clock_samples.h"
#include "collector/sources/open_waits.h"
#include "collector/sources/resident_memory.h"
#include "collector/store/module_records.h"
#include "collector/store/process_record.h"
#include "collector/store/store.h"
#include "collector/system/environment.h"
#include "collector/system/errand.h"
#include "collector/system/fallbacks.h"
#include "collector/system/log.h"
#include "collector/system/own_libraries.h"
#include "collector/system/own_memory.h"
#include "collector/system/this_process.h"
#include "collector/unwind/rule_cache.h"
#include "runtime/safe/format/loss_cause.h"
#include "runtime/safe/kernel/own_library.h"
#include "runtime/safe/settings/python_script.h"

namespace strobo::collector {
namespace {

std::atomic<bool> start_was_tried;
/// The starting thread's CPU clock, before the collector did anything.
Nanoseconds thread_cpu_before_start, process_cpu_before_start;
/// 0 unless the main thread has opened the profile early.
Nanoseconds main_cpu_after_start;
/// What descendants inherit: the run that this process opened, or the problem that it told. Otherwise empty.
settings::RunEntry run_entry;

/// `strobo run` has tried the filter already, and has named the fallbacks in the variable.
settings::Problem choose_fallbacks(char** environment, bool was_launched) noexcept {
    settings::add_fallbacks(settings::variable(environment, settings::kFallbacksVariable), fallbacks);
    settings::Problem problem;
    if (was_launched) return problem;
    const settings::InheritedFilter filter = settings::try_inherited_filter();
    settings::add_fallbacks(filter.fallbacks, fallbacks);
    if (filter.problem != nullptr) settings::Writer(problem.text).text(filter.problem);
    return problem;
}

settings::Problem open_own_run(char** environment, const settings::Settings& settings) noexcept {
    const settings::Problem problem =
        settings::open_run(environment, settings, settings::program_name(program_arguments()), this_run);
    if (!problem) settings::describe_run(this_run, run_entry);
    return problem;
}

/// A script's every command would otherwise say it again.
void tell_once(const settings::Problem& problem) noexcept {
    constexpr std::string_view kTold = "STROBO_TOLD";
    if (settings::variable(program_environment(), kTold) == problem.text) return;
    settings::Writer(run_entry).text(kTold).text("=").text(problem.text);
    run_aside([&] { tell_user(problem.text, " (the program runs without profiling)"); });
}

/// Returns 0 or an errno. `was_told` is set if another process has already told the user of such an error.
int open_files(const settings::RunFolder& run, bool& was_told) noexcept {
    int error = ENOMEM;
    run_aside([&](const OwnStack& context) {
        with_file_access(context, -1, [&](const FileAccess& access) {
            choose_sample_signal(access);
            describe_host(access);
            error = find_host_file(access, run);
            if (error == 0) error = open_store(access);
            if (error == 0) begin_io_totals(access);
            was_told = error != 0 && !is_first_to_tell(access);
        });
        const bool names_events = !process_plan.defaults && process_plan.plan.counter_count > 0;
        if (error == 0 && (names_events || clocks_need_perf_at_once())) run_errand(warm_up_perf);
    });
    return error;
}

settings::Problem open_profile(const settings::Settings& settings, const settings::Placement& placement,
                               const settings::RunFolder& run) noexcept {
    prepare_unwinding(settings.stacks);
    const std::string_view notes[] = {missing_events_note()};
    const std::string_view source = plan_clocks(settings.rate, placement.rank.has_value());
    plan_tables(event_names().size());
    name_module = record_module;
    slow_chore = [](const FileAccess& access) noexcept {
        read_memory_status_if_due(access);
        warm_up_perf_if_asked();
    };
    every_wait_is_timed = settings.wall_clock;
    keep_limit = settings.keep_limit;

    this_process.begin();
    count_from_launch();
    begin_resident_memory(false);
    describe_process(
        {settings, placement, run, program_arguments(), event_names(), notes, source, process_cpu_before_start});
    if (bool was_told = false; const int error = open_files(run, was_told)) {
        this_process.pid = 0;
        if (was_told) return {};
        // A process that gave up its rights before starting this one has said so in the profile.
        if (error == EACCES && run_entry[0] == '\0' && !placement.rank) return {};
        settings::Problem problem;
        settings::Writer(problem.text)
            .text("the profile cannot be written to ")
            .text(output_folder())
            .text(": ")
            .text(format::loss_cause(error));
        return problem;
    }
    if (debug_log) run_aside([&] { debug("sampling at ", settings.rate, " Hz by ", source); });

    on_real_block = silence_this_thread;
    take_sample_signal(handle_sample_signal);
    pthread_atfork(prepare_thread_for_fork, nullptr, restart_after_fork);
    // Tied to no library, and registered before the loader's own, so that it runs after every destructor.
    on_exit([](int status, void*) { count_flush_at_exit(), finish_for_exit(status); }, nullptr);
    at_quick_exit([] { finish_for_exit(0); });
    return {};
}

settings::Problem try_to_start(settings::Settings& settings, const settings::Placement& placement) noexcept {
    char** environment = program_environment();
    if (const auto problem = settings::read_settings(environment, settings)) return problem;
    debug_log = settings.debug;
    if (!settings::is_selected(settings, placement)) return {};
    const bool has_run = settings::inherited_run(environment, this_run);
    if (const auto problem = choose_fallbacks(environment, has_run && this_run.opener.cpu != 0)) return problem;
    if (has_run) relay_launcher_through_strobo();
    if (const auto problem = plan_events(environment, settings)) return problem;
    if (!watch_thread_exits()) return {"no thread-specific key is left"};
    if (const auto problem = has_run ? settings::Problem{} : open_own_run(environment, settings)) return problem;
    return open_profile(settings, placement, this_run);
}

}  // namespace

void start_profiling() noexcept {
    bind_own_calls_to_libc();
    if (start_was_tried.exchange(true) || !program_uses_libc()) return;
    // A filter lasts through an exec, and any system call of ours could be the program's end.
    is_confined = !settings::variable(program_environment(), settings::kConfinedVariable).empty();
    if (is_confined) return;
    thread_cpu_before_start = read_clock(thread_clock(0));
    process_cpu_before_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    const int saved_errno = errno;
    if (!find_libc()) return;
    list_as_own(own_library());
    remember_stderr();
    // Helgrind takes the collector's atomics for races, and DRD aborts at a switch of stacks.
    if (has_library("vgpreload_helgrind") || has_library("vgpreload_drd")) {
        const AllSignalsBlocked blocked;
        return tell_user("valgrind's thread checkers can't run the collector (the program runs without profiling)");
    }
    settings::Settings settings;
    const settings::Placement placement = settings::read_placement(program_environment());
    const settings::Problem problem = try_to_start(settings, placement);
    if (problem && settings::speaks_for_job(settings, placement)) tell_once(problem);
    if (!libc_clock_works && raw_call(SYS_gettid) == this_process.pid)
        main_cpu_after_start = read_clock(thread_clock(0));
    errno = saved_errno;
}

void start_profiling_main_thread(void (*prepare_wrappers)() noexcept) noexcept {
    libc_clock_works = true;
    const bool was_early = start_was_tried;
    // The program's constructors can have done any amount of work since then.
    const Nanoseconds unsampled = main_cpu_after_start > 0 ? read_clock(thread_clock(0)) - main_cpu_after_start : 0;
    start_profiling();
    prepare_wrappers();
    if (run_entry[0] != '\0') put_in_environment(run_entry);
    clear_hand_over();
    if (!this_process.is_profiled() || is_confined) return;
    begin_main_thread(unsampled > kMillisecond ? unsampled : 0);
    // Otherwise the program's own constructors have run in between.
    if (!was_early && this_thread != nullptr) own_process_cpu += this_thread->cpu_at_start - thread_cpu_before_start;
}

void restart_after_fork() noexcept {
    new_mappings_are_locked = false;
    if (!this_process.is_profiled()) return;
    if (is_confined) {
        this_thread = nullptr;
        return;
    }
    const AllSignalsBlocked blocked;
    const Nanoseconds cpu_before = read_clock(thread_clock(0));
    this_process.begin();
    if (program_has_threads.exchange(false)) forget_lent_modules();
    started_threads_alive = other_threads_gone = errands_under_way = 0;
    describe_forked_process(cpu_before);
    forget_store();
    restart_files_after_fork();
    forget_writer();
    process_cpu.forget();
    begin_resident_memory(true);
    forget_ending_after_fork();
    forget_counters_after_fork();
    forget_perf_warmth_after_fork();
    forget_clocks_after_fork();
    release_unwinder_after_fork();
    begin_forked_thread();
    own_process_cpu = this_thread != nullptr ? this_thread->cpu_at_start - cpu_before : 0;
    // Reaching this handler has touched our pages too, so all so far are left out, as in a child that doesn't exec.
    faults_in_fork_handler = own_usage().ru_minflt;
}

}  // namespace strobo::collector
