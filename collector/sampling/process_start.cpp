#include "collector/sampling/process_start.h"

#include <cxxabi.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

#include "collector/sampling/process_end.h"
#include "collector/sampling/thread_life.h"
#include "collector/sampling/wait_scope.h"
#include "collector/signals/mask.h"
#include "collector/store/jit_map.h"
#include "collector/store/module_records.h"
#include "collector/store/process_record.h"
#include "collector/store/program_records.h"
#include "collector/system/environment.h"
#include "collector/system/fallbacks.h"
#include "collector/system/log.h"
#include "collector/system/this_process.h"
#include "collector/unwind/rule_cache.h"

namespace strobo::collector {
namespace {

std::atomic<bool> start_was_tried;
/// What descendants inherit: the run that this process opened, or the problem that it told. Otherwise empty.
char run_entry[PATH_MAX + 64];

void read_fallbacks(char** environment) noexcept {
    const std::string_view names = settings::variable(environment, "STROBO_FALLBACKS");
    const auto has = [&](std::string_view name) { return names.find(name) != std::string_view::npos; };
    fallbacks = {has("loader"), has("descriptors"), has("clock"), has("tables")};
}

settings::Problem find_run(char** environment, const settings::Settings& settings, settings::RunFolder& run) noexcept {
    if (settings::inherited_run(environment, run)) return {};
    const std::span arguments = program_arguments();
    const settings::Problem problem =
        settings::open_run(environment, settings, arguments.empty() ? "" : arguments[0], run);
    if (!problem) settings::describe_run(run, run_entry);
    return problem;
}

/// A script's every command would otherwise say it again.
void tell_once(const settings::Problem& problem) noexcept {
    constexpr std::string_view kTold = "STROBO_TOLD";
    if (settings::variable(program_environment(), kTold) == problem.text) return;
    settings::Writer(run_entry).text(kTold).text("=").text(problem.text);
    run_aside([&] { tell_user(problem.text, " (the program runs without profiling)"); });
}

void open_profile(const settings::Settings& settings, const settings::Placement& placement,
                  const settings::RunFolder& run) noexcept {
    prepare_unwinding(settings.stacks);
    const std::string_view notes[] = {missing_events_note()};
    const std::string_view source = plan_clocks(settings.rate);
    name_module = record_module;
    waits_on_io_are_timed = settings.wall_clock;

    this_process.begin();
    describe_process({settings, placement, run, program_arguments(), event_names(), notes, source});
    place_profile_file(run, placement);
    prepare_for_threads();
    run_aside([&] { debug("sampling at ", settings.rate, " Hz by ", source); });

    on_real_block = silence_this_thread;
    take_sample_signal(handle_sample_signal);
    pthread_atfork(nullptr, nullptr, restart_after_fork);
    // Tied to no library, and registered before the loader's own, so that it runs after every destructor.
    abi::__cxa_atexit([](void*) { finish_for_exit(); }, nullptr, nullptr);
    at_quick_exit(finish_for_exit);
}

settings::Problem try_to_start(settings::Settings& settings, const settings::Placement& placement) noexcept {
    char** environment = program_environment();
    read_fallbacks(environment);
    if (const auto problem = settings::read_settings(environment, settings)) return problem;
    debug_log = settings.debug;
    if (!settings::is_selected(settings, placement)) return {};
    if (const auto problem = plan_events(environment, settings)) return problem;
    if (!watch_thread_exits()) return {"no thread-specific key is left"};
    settings::RunFolder run;
    if (const auto problem = find_run(environment, settings, run)) return problem;
    open_profile(settings, placement, run);
    return {};
}

}  // namespace

void start_profiling() noexcept {
    if (start_was_tried.exchange(true) || !program_uses_libc() || !find_libc()) return;
    const int saved_errno = errno;
    remember_stderr();
    settings::Settings settings;
    const settings::Placement placement = settings::read_placement(program_environment());
    const settings::Problem problem = try_to_start(settings, placement);
    if (problem && settings::speaks_for_job(settings, placement)) tell_once(problem);
    errno = saved_errno;
}

void start_profiling_main_thread() noexcept {
    libc_is_initialised = true;
    start_profiling();
    if (run_entry[0] != '\0') put_in_environment(run_entry);
    if (this_process.is_profiled()) begin_main_thread();
}

void prepare_for_threads() noexcept {
    if (!profile_file_exists()) run_aside([] { run_errand([] { const BlobWriter creates_the_file; }); });
}

void restart_after_fork() noexcept {
    if (!this_process.is_profiled()) return;
    const AllSignalsBlocked blocked;
    this_process.begin();
    describe_forked_process();
    forget_profile_file();
    forget_module_records();
    forget_jit_map();
    forget_ending_after_fork();
    release_unwinder_after_fork();
    begin_forked_thread();
    if (this_thread != nullptr) run_on(own_stack, record_inherited_regions);
}

}  // namespace strobo::collector
