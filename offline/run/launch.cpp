#include "offline/run/launch.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>
#include <ctime>

#include "offline/run/environment.h"
#include "offline/run/forwarding.h"
#include "offline/run/installation.h"
#include "offline/run/program.h"
#include "offline/run/refusal.h"
#include "offline/run/reporting.h"
#include "runtime/safe/settings/fallbacks.h"
#include "runtime/safe/settings/python_script.h"
#include "runtime/safe/settings/run_folder.h"

namespace strobo::run {
namespace {

/// Returns only if that fails.
int become(const std::string& program, const Words& command) {
    execvp(program.c_str(), argument_vector(command).data());
    const std::string cause = std::strerror(errno);
    return Refusal(Refusal::Scope::host, in_quotes(program) + " can't be run: " + cause + ".", kNotExecutableStatus)
        .tell();
}

int become_launcher(const std::string& program, const std::filesystem::path& collector, Words command) {
    unsetenv(settings::kForwardedVariable);
    forward_variables(program, collector, command);
    set_variable(settings::kForwardedVariable, std::to_string(getpid()));
    return become(program, command);
}

void avoid_fatal_calls() {
    const settings::InheritedFilter filter = settings::try_inherited_filter();
    if (filter.problem != nullptr) throw Refusal(Refusal::Scope::host, filter.problem);
    if (filter.fallbacks[0] != '\0')
        set_variable(settings::kFallbacksVariable, value_of(settings::kFallbacksVariable) + filter.fallbacks);
}

/// Makes the calling process the run's opener, from this moment of its CPU time.
void hand_over(settings::RunFolder run) {
    timespec used{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    timespec now{};
    // As the collector reads it, whatever a preloaded library says that the time is.
    syscall(SYS_clock_gettime, CLOCK_REALTIME, &now);
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    run.opener = settings::opener_from_now();
    run.opener.cpu = used.tv_sec * 1'000'000'000 + used.tv_nsec;
    run.hand_over = {run.opener.pid,
                     0,
                     usage.ru_minflt,
                     usage.ru_majflt,
                     usage.ru_nvcsw + usage.ru_nivcsw,
                     now.tv_sec * 1'000'000'000 + now.tv_nsec};
    settings::RunEntry entry;
    settings::describe_run(run, entry);
    set_variable(settings::kRunVariable, entry + sizeof(settings::kRunVariable));
}

}  // namespace

int forward(const Words& words) {
    if (words.size() < 3) throw Refusal(Refusal::Scope::host, "'strobo forward' is for the collector's own use.");
    return become_launcher(words[1], words[0], {words.begin() + 2, words.end()});
}

int launch(const Options& options) {
    for (const auto& [name, value] : options.variables) set_variable(name, value);
    settings::Settings settings;
    if (const auto problem = settings::read_settings(environ, settings)) {
        throw Refusal(Refusal::Scope::job, problem.text);
    }
    const settings::Placement placement = settings::read_placement(environ);
    const std::string program = find_program(options.command.front());
    if (!settings::is_selected(settings, placement)) return become(program, options.command);

    check_preloadable(program);
    avoid_fatal_calls();
    if (!settings.events.empty()) plan_events(std::string(settings.events));
    if (settings.memory) installed(kMemoryLibraryName);
    if (settings.messages) installed(kMessagesLibraryName);
    const bool launcher = is_launcher(program);
    const std::filesystem::path collector = preloadable_collector(launcher);
    // Last, so that a refusal leaves no directory behind.
    settings::RunFolder run;
    if (const auto problem =
            settings::open_run(environ, settings, settings::program_name(std::span(options.command)), run)) {
        throw Refusal(Refusal::Scope::host, problem.text);
    }

    const auto start = [&] {
        preload(collector);
        hand_over(run);
        return launcher ? become_launcher(program, collector, options.command) : become(program, options.command);
    };
    if (!options.report || !settings::speaks_for_job(settings, placement)) return start();
    return run_then_report(start, run, placement.rank.has_value());
}

}  // namespace strobo::run
