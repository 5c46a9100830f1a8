#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "tests/support/sandbox.h"

namespace strobo::test {

using Json = nlohmann::json;
using testing::HasSubstr;
using testing::Not;

/// A file of tests/programs/launch, as one word for the shell.
inline std::string launch_file(const std::string& name) {
    return shell_word(source_dir() / "tests/programs/launch" / name);
}

/// Compiler options for a program that includes common.h.
inline std::string compile_options() { return "-O2 -g -pthread -I" + shell_word(source_dir() / "tests/programs"); }

/// Starts a command with the built collector in LD_PRELOAD, by a path that it can hold wherever the checkout is.
inline std::string plain_preload() {
    return fmt::format("ln -sfn {} .lib; LD_PRELOAD=$PWD/.lib/libstrobo-preload.so", shell_word(build_dir() / "lib"));
}

inline size_t count_of(const std::string& text, const std::string& part) {
    size_t count = 0;
    for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
    return count;
}

/// The programs burn a set CPU time, so at 250 Hz only the samples at each end of a stretch are in doubt. A busy
/// machine makes stretches many, as it preempts them.
inline auto about_seconds(double seconds) { return testing::DoubleNear(seconds, 0.25 * seconds); }

}  // namespace strobo::test
