#include "offline/run/reporting.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <system_error>
#include <thread>

#include "offline/run/environment.h"
#include "offline/run/installation.h"
#include "offline/run/refusal.h"
#include "runtime/safe/format/schema.h"

namespace strobo::run {
namespace {

pid_t start_child(const std::function<int()>& body) {
    const pid_t child = fork();
    if (child < 0) throw std::system_error(errno, std::generic_category(), "can't start a process");
    if (child == 0) _exit(body());
    return child;
}

/// Returns its wait status. `signals` are blocked, and include SIGCHLD.
int relay_signals_until_end(pid_t child, const sigset_t& signals) {
    for (int status = 0;;) {
        if (waitpid(child, &status, WNOHANG) == child) return status;
        siginfo_t info{};
        const int number = sigwaitinfo(&signals, &info);
        // What the terminal sends has reached the child too.
        if (number > 0 && number != SIGCHLD && info.si_code <= 0 && info.si_pid != child) kill(child, number);
    }
}

/// The ranks of a job end at about the same time. One that goes on is reported as far as it has come.
void wait_for_other_ranks(const char* folder) {
    using namespace std::chrono_literals;
    const auto running = [&] {
        std::error_code error;
        for (std::filesystem::recursive_directory_iterator file(folder, error), end; file != end;
             file.increment(error)) {
            if (file->path().extension() == format::kLiveSuffix) return true;
        }
        return false;
    };
    const auto deadline = std::chrono::steady_clock::now() + 3s;
    while (running() && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(100ms);
}

int end_as(int status) {
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    prctl(PR_SET_DUMPABLE, 0);  // A core file of ours would replace the program's.
    std::signal(WTERMSIG(status), SIG_DFL);
    std::raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

}  // namespace

int run_then_report(const std::function<int()>& start, const settings::RunFolder& run, bool in_job) {
    const Words report = {installed(kCommandsName), "report", run.path};
    sigset_t signals;
    sigset_t mask_before;
    sigemptyset(&signals);
    for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU}) {
        sigaddset(&signals, number);
    }
    sigprocmask(SIG_BLOCK, &signals, &mask_before);
    const auto on_child_before = std::signal(SIGCHLD, SIG_DFL);
    const pid_t program = start_child([&] {
        prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that can't be passed on.
        std::signal(SIGCHLD, on_child_before);
        sigprocmask(SIG_SETMASK, &mask_before, nullptr);
        return start();
    });
    const int status = relay_signals_until_end(program, signals);

    if (in_job) wait_for_other_ranks(run.path);
    const pid_t reporter = start_child([&] {
        sigprocmask(SIG_SETMASK, &mask_before, nullptr);
        execv(report.front().c_str(), argument_vector(report).data());
        return kNotFoundStatus;
    });
    relay_signals_until_end(reporter, signals);
    sigprocmask(SIG_SETMASK, &mask_before, nullptr);
    return end_as(status);
}

}  // namespace strobo::run
