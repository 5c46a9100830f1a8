#pragma once

#include <filesystem>
#include <span>

#include "offline/read/reduce/needs.h"

namespace strobo::read {

/// What must be known of the whole run before the slices of one process can be joined.
struct Survey {
    int64_t start_time = 0;  ///< The run's, in nanoseconds since 1970.
    size_t selected_processes = 0;
};

/// Reads the headers in the files, but only if `needs` depend on them.
Survey survey_run(std::span<const std::filesystem::path> files, const Needs& needs);

}  // namespace strobo::read
