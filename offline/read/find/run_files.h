#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

namespace strobo::read {

struct RunFiles {
    std::filesystem::path folder;
    std::filesystem::path binaries;
    std::vector<std::string> other_runs;
    std::vector<std::filesystem::path> processes;  ///< The .blobs files, in an order that depends on their names alone.
};

/// The files of a run's folder, or of the newest run in an output directory. Throws if it is neither.
RunFiles find_run(const std::filesystem::path& directory);

std::runtime_error not_a_profile(const std::filesystem::path& path);

}  // namespace strobo::read
