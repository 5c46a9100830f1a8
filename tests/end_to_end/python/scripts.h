#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <regex>

#include "tests/support/sandbox.h"

namespace strobo::test {

inline const std::string kDebianPython = "/usr/bin/python3";

inline std::string script(const std::string& name) { return shell_word(source_dir() / "tests/programs/python" / name); }

/// A function of the user's that computes for some CPU seconds.
inline const std::string kSpin =
    "import time\n"
    "def spin(seconds):\n"
    "    end = time.thread_time() + seconds\n"
    "    while time.thread_time() < end:\n"
    "        for _ in range(5000): pass\n";

/// The lines of the folded export, each a stack from the outside in, with its figure.
inline std::vector<std::pair<std::string, double>> stacks_of(const Sandbox& box, const std::string& options = "") {
    std::istringstream lines(box.output_of("strobo report p --format folded " + options));
    std::vector<std::pair<std::string, double>> stacks;
    // The export adds the module to a name that several have.
    const std::regex module(" \\[[^;]*\\]");
    for (std::string line; std::getline(lines, line);) {
        stacks.emplace_back(std::regex_replace(line.substr(0, line.rfind(' ')), module, ""),
                            std::stod(line.substr(line.rfind(' '))));
    }
    return stacks;
}

/// The part of the figure of all stacks that hold `part` which is in those that match `pattern`.
inline double share_matching(const std::vector<std::pair<std::string, double>>& stacks, const std::string& part,
                             const std::string& pattern) {
    double all = 0;
    double matching = 0;
    for (const auto& [stack, figure] : stacks) {
        if (stack.find(part) == std::string::npos) continue;
        all += figure;
        matching += testing::Matches(testing::ContainsRegex(pattern))(stack) ? figure : 0;
    }
    return all > 0 ? matching / all : 0;
}

}  // namespace strobo::test
