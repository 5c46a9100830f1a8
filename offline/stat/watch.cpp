#include "offline/stat/watch.h"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <array>
#include <cstring>
#include <system_error>

#include "offline/table/text.h"

namespace strobo::stat {
namespace {

constexpr int kSignalStatusBase = 128;
constexpr std::array kEndingSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

std::vector<char*> arguments_of(const std::vector<std::string>& command) {
    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    return arguments;
}

int complain_of_exec(const std::string& program, int error) {
    constexpr int kNotFound = 127;
    constexpr int kNotExecutable = 126;
    fmt::print(stderr, "strobo: can't run '{}': {}. Check its {}.\n", table::printable(program), std::strerror(error),
               error == ENOENT ? "name and PATH" : "format and permissions");
    return error == ENOENT ? kNotFound : kNotExecutable;
}

/// Leaves out what the child used while it was still a copy of this process.
rusage usage_since(rusage usage, const rusage& start) {
    timersub(&usage.ru_utime, &start.ru_utime, &usage.ru_utime);
    timersub(&usage.ru_stime, &start.ru_stime, &usage.ru_stime);
    usage.ru_minflt -= start.ru_minflt;
    usage.ru_majflt -= start.ru_majflt;
    usage.ru_nvcsw -= start.ru_nvcsw;
    usage.ru_nivcsw -= start.ru_nivcsw;
    usage.ru_inblock -= start.ru_inblock;
    // The peak outlives an exec, so one as low as the copy's may not be the program's.
    if (usage.ru_maxrss <= start.ru_maxrss) usage.ru_maxrss = 0;
    return usage;
}

}  // namespace

Watch::Watch(std::vector<std::string> command) : command_(std::move(command)) {
    sigemptyset(&awaited_);
    for (const int signal : kEndingSignals) {
        struct sigaction action {};
        if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&awaited_, signal);
    }
    // A closed output must not end us while the program runs.
    if (!command_.empty()) sigaddset(&awaited_, SIGPIPE);
    sigaddset(&awaited_, SIGCHLD);
    sigprocmask(SIG_BLOCK, &awaited_, &original_mask_);
    const struct sigaction by_default {};
    sigaction(SIGCHLD, &by_default, &original_child_action_);
    if (command_.empty()) return;

    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw std::system_error(errno, std::generic_category(), "can't start the program");
    }
    gate_ = msr::Descriptor(ends[0]);
    const msr::Descriptor far_end(ends[1]);
    child_ = fork();
    if (child_ < 0) throw std::system_error(errno, std::generic_category(), "can't start the program");
    if (child_ == 0) become_program(far_end.get());
}

void Watch::become_program(int gate) {
    gate_ = msr::Descriptor();
    const std::vector<char*> arguments = arguments_of(command_);
    char go = 0;
    if (read(gate, &go, 1) != 1) _exit(1);
    sigaction(SIGCHLD, &original_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
    getrusage(RUSAGE_SELF, &before_exec_);
    send(gate, &before_exec_, sizeof before_exec_, MSG_NOSIGNAL);
    execvp(arguments.front(), arguments.data());
    const int error = errno;
    send(gate, &error, sizeof error, MSG_NOSIGNAL);
    _exit(1);
}

Watch::~Watch() {
    if (child_ > 0 && !released_) kill(child_, SIGKILL);
    if (child_ > 0 && !usage_) reap(0);
}

std::optional<int> Watch::release() {
    if (child_ == 0) return std::nullopt;
    released_ = true;
    send(gate_.get(), "", 1, MSG_NOSIGNAL);
    recv(gate_.get(), &before_exec_, sizeof before_exec_, 0);
    int error = 0;
    if (recv(gate_.get(), &error, sizeof error, 0) <= 0) return std::nullopt;
    return complain_of_exec(command_.front(), error);
}

bool Watch::reap(int options) {
    rusage usage{};
    if (wait4(child_, &wait_status_, options, &usage) != child_) return false;
    usage_ = usage_since(usage, before_exec_);
    return true;
}

bool Watch::wait_until(std::chrono::steady_clock::time_point deadline) {
    using std::chrono::nanoseconds;
    while (child_ == 0 || !reap(WNOHANG)) {
        const auto left = std::max(nanoseconds(deadline - std::chrono::steady_clock::now()), nanoseconds(0)).count();
        const timespec timeout{left / std::nano::den, left % std::nano::den};
        siginfo_t origin{};
        const int signal = sigtimedwait(&awaited_, &origin, &timeout);
        if (signal < 0 && errno == EAGAIN) return false;
        if (signal < 0 || signal == SIGCHLD || signal == SIGPIPE) continue;
        if (child_ == 0) {
            // Ctrl-C is the usual way to end a count that has no program.
            if (signal != SIGINT) wait_status_ = W_EXITCODE(0, signal);
            return true;
        }
        const bool from_terminal = origin.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
        if (!from_terminal && origin.si_pid != child_) kill(child_, signal);
    }
    return true;
}

int Watch::status() const {
    return WIFSIGNALED(wait_status_) ? kSignalStatusBase + WTERMSIG(wait_status_) : WEXITSTATUS(wait_status_);
}

void Watch::die_alike() const {
    if (!WIFSIGNALED(wait_status_)) return;
    const int signal = WTERMSIG(wait_status_);
    prctl(PR_SET_DUMPABLE, 0);  // A core dump of ours would overwrite the program's.
    std::signal(signal, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    raise(signal);
}

int exec_program(const std::vector<std::string>& command) {
    const std::vector<char*> arguments = arguments_of(command);
    execvp(arguments.front(), arguments.data());
    return complain_of_exec(command.front(), errno);
}

}  // namespace strobo::stat
