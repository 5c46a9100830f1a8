#pragma once
// A report's time and memory grow with a job's threads, even from an archive. So the archive of a large job also holds
// its default report, complete but for the fitting to a screen.

#include <filesystem>

#include "offline/views/report.h"

namespace strobo::stored_report {

/// A smaller job's report takes a few hundredths of a second anyway.
constexpr size_t kFewestThreads = 1000;

/// Adds it to an archive that has just been written, if that is a file and its job is large.
void add_to(const std::filesystem::path& archive);

/// What views::report gives for these arguments. Missing unless they ask for the default report, and `path` is an
/// archive that has one from this release and shows no damage.
std::optional<views::Report> find(const std::filesystem::path& path, const analysis::Filters& filters,
                                  const views::Request& request, const table::Style& style);

}  // namespace strobo::stored_report
