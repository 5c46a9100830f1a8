#include "tests/support/sandbox.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <fstream>
#include <sstream>

namespace strobo::test {
namespace fs = std::filesystem;
namespace {

/// Reads both pipes to their ends. False if the time ran out.
bool read_outputs(std::array<pollfd, 2> pipes, std::array<std::string*, 2> texts, int seconds) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
    while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        if (poll(pipes.data(), pipes.size(), 1000) <= 0) continue;
        for (size_t i = 0; i < pipes.size(); ++i) {
            if (pipes[i].revents == 0) continue;
            std::array<char, 65536> buffer;
            const ssize_t size = ::read(pipes[i].fd, buffer.data(), buffer.size());
            if (size > 0) texts[i]->append(buffer.data(), size);
            if (size == 0) pipes[i].fd = -1;
        }
    }
    return true;
}

double seconds_of(timeval time) { return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) * 1e-6; }

/// The CPU time that the whole machine has used, or lost to its host.
double machine_cpu_seconds() {
    std::ifstream stat("/proc/stat");
    std::string label;
    double user = 0, nice = 0, system = 0, unused = 0, stolen = 0;
    stat >> label >> user >> nice >> system >> unused >> unused >> unused >> unused >> stolen;
    return (user + nice + system + stolen) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

}  // namespace

fs::path build_dir() { return STROBO_BUILD_DIR; }
fs::path source_dir() { return STROBO_SOURCE_DIR; }

std::string shell_word(const std::string& text) {
    std::string word = "'";
    for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    return word + "'";
}

std::string test_program(const std::string& name) { return shell_word(build_dir() / "tests/bin" / name); }

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
    return stream << "status " << outcome.status << "\nstdout:\n" << outcome.out << "\nstderr:\n" << outcome.err;
}

Sandbox::Sandbox() {
    std::string pattern = fs::temp_directory_path() / "strobo-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::generic_category(), pattern);
    path_ = pattern;
    fs::permissions(path_, fs::perms::all);
}

Sandbox::~Sandbox() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

Outcome Sandbox::run(const std::string& command, int seconds) const {
    // Where a sentence is wrapped depends on its figures and paths, so tests ask for lines that need no wrapping.
    const std::string script = fmt::format("export COLUMNS=10000 PATH={}:{}:\"$PATH\"; set -o pipefail; {}",
                                           shell_word(build_dir() / "bin"), test_program(""), command);
    std::array<int, 2> out{};
    std::array<int, 2> err{};
    if (pipe2(out.data(), O_CLOEXEC) != 0 || pipe2(err.data(), O_CLOEXEC) != 0) throw std::runtime_error("no pipes");
    const double machine_before = machine_cpu_seconds();
    const pid_t child = fork();
    if (child == 0) {
        setsid();
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(out[1], STDOUT_FILENO);
        dup2(err[1], STDERR_FILENO);
        if (chdir(path_.c_str()) == 0) execlp("bash", "bash", "-c", script.c_str(), nullptr);
        _exit(127);
    }
    close(out[1]);
    close(err[1]);
    Outcome outcome{};
    const bool ended =
        read_outputs({{{out[0], POLLIN, 0}, {err[0], POLLIN, 0}}}, {&outcome.out, &outcome.err}, seconds);
    if (!ended) kill(-child, SIGKILL);
    close(out[0]);
    close(err[0]);
    int status = 0;
    rusage usage{};
    wait4(child, &status, 0, &usage);
    if (!ended) throw std::runtime_error(fmt::format("timed out: {}\n{}{}", command, outcome.out, outcome.err));
    outcome.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    outcome.cpu_seconds = seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
    outcome.neighbours_seconds = machine_cpu_seconds() - machine_before - outcome.cpu_seconds;
    return outcome;
}

Outcome Sandbox::run_unprivileged(const std::string& command, const std::vector<std::string>& programs) const {
    const fs::path copy = path_ / ".copy";
    const auto options = fs::copy_options::recursive | fs::copy_options::skip_existing;
    fs::create_directory(copy);
    for (const char* folder : {"bin", "lib"}) fs::copy(build_dir() / folder, copy / folder, options);
    for (const auto& name : programs) fs::copy(build_dir() / "tests/bin" / name, copy / "bin" / name, options);
    const char* drop = geteuid() == 0 ? "setpriv --reuid=65534 --regid=65534 --clear-groups" : "";
    return run(fmt::format("exec {} env HOME=\"$PWD\" PATH={}:/usr/local/bin:/usr/bin:/bin bash -c {}", drop,
                           shell_word(copy / "bin"), shell_word(command)));
}

std::string Sandbox::output_of(const std::string& command) const {
    const Outcome outcome = run(command);
    if (outcome.status == 0) return outcome.out;
    throw std::runtime_error(fmt::format("status {}: {}\n{}{}", outcome.status, command, outcome.out, outcome.err));
}

nlohmann::json Sandbox::report(const std::string& arguments) const {
    return nlohmann::json::parse(output_of("strobo report " + arguments + " --format json"));
}

void Sandbox::write(const fs::path& name, const std::string& text) const {
    fs::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << text;
}

std::string Sandbox::read(const fs::path& name) const {
    std::ifstream file(path_ / name, std::ios::binary);
    if (!file) throw std::runtime_error("can't read " + name.string());
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

nlohmann::json row_named(const nlohmann::json& report, const std::string& name) {
    for (const auto& row : report.at("rows")) {
        if (row.at("name") == name) return row;
    }
    throw std::runtime_error(fmt::format("no row named {} in {}", name, report.dump().substr(0, 4000)));
}

double self_seconds(const nlohmann::json& report, const std::string& name) {
    double seconds = 0;
    for (const auto& row : report.at("rows")) {
        if (row.at("name") == name) seconds += row.at("self_seconds").get<double>();
    }
    return seconds;
}

}  // namespace strobo::test
