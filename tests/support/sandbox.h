#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>

namespace strobo::test {

std::filesystem::path build_dir();
std::filesystem::path source_dir();
/// `text` as one word for the shell.
std::string shell_word(const std::string& text);
/// The path of a program or plugin from tests/programs, as one word for the shell.
std::string test_program(const std::string& name);

struct Outcome {
    int status;  ///< As a shell gives it: 128 plus the number for a signal.
    std::string out;
    std::string err;
    double cpu_seconds;         ///< Of the command and the children it waited for.
    double neighbours_seconds;  ///< The CPU time that other programs, or the machine's host, took meanwhile.

    [[nodiscard]] bool had_neighbours() const { return neighbours_seconds > 0.15; }
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// A temporary directory to run commands in, as a user would.
class Sandbox {
public:
    Sandbox();
    ~Sandbox();
    Sandbox(const Sandbox&) = delete;
    Sandbox& operator=(const Sandbox&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Runs a bash command here, with the built `strobo` and the test programs on PATH, until its output ends.
    /// Throws if that takes longer than `seconds`, after ending the command's process group.
    Outcome run(const std::string& command, int seconds = 120) const;
    /// As `run`, as a user with no privileges and no access to the build tree: PATH leads to copies in the sandbox
    /// of strobo, its libraries and the named test programs.
    Outcome run_unprivileged(const std::string& command, const std::vector<std::string>& programs = {}) const;
    /// The command's stdout. Throws unless it succeeds.
    std::string output_of(const std::string& command) const;
    /// The result of `strobo report ARGUMENTS --format json`.
    [[nodiscard]] nlohmann::json report(const std::string& arguments) const;

    void write(const std::filesystem::path& name, const std::string& text) const;
    [[nodiscard]] std::string read(const std::filesystem::path& name) const;

private:
    std::filesystem::path path_;
};

/// The report's first row of that name. Throws if there is none.
nlohmann::json row_named(const nlohmann::json& report, const std::string& name);
/// The self seconds of all rows of that name.
double self_seconds(const nlohmann::json& report, const std::string& name);

}  // namespace strobo::test
