#pragma once
// How things are named and counted in sentences. The results are raw text: each format escapes it.

#include <set>
#include <string>
#include <vector>

#include "offline/profile/profile.h"

namespace strobo::analysis {

/// "1 rank", "10,000 ranks". The plural defaults to the noun and an s.
std::string counted(size_t count, const std::string& noun, const std::string& plural = "");
/// "1.23 s"
std::string seconds_label(double seconds);
/// "12.3%"
std::string percent_label(double share);
/// "0-3,100", from numbers in any order. A very long list ends in an ellipsis.
std::string number_list(std::vector<uint32_t> numbers);
/// "a, b, c and 12 more"
std::string some_of(const std::set<std::string>& names);

/// The arguments, quoted where a shell would need it.
std::string command_label(const std::vector<std::string>& command);
/// The program's name, or for Python that of its script or module.
std::string program_label(const std::vector<std::string>& command);
/// Without template arguments.
std::string function_label(const profile::Profile& profile, profile::FunctionId function);
/// "rank 2", or "rank 2 of step 1" if the run has several.
std::string rank_label(const profile::Profile& profile, uint32_t rank, std::optional<uint32_t> step);
/// Missing too for a thread that opens teams beside its process's main thread, since both have the number 0.
std::optional<uint32_t> telling_openmp_number(const profile::Profile& profile, uint32_t thread);
/// "thread 2" by its OpenMP number, or else "thread 4711 (name)", and its rank if the run has several.
std::string thread_label(const profile::Profile& profile, uint32_t thread);
/// The region and those around it, innermost first.
std::vector<uint16_t> region_ancestry(const profile::Profile& profile, uint16_t region);
/// "outer/inner"
std::string region_path(const profile::Profile& profile, uint16_t region);

}  // namespace strobo::analysis
