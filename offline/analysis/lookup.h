#pragma once
// From what the user typed to the parts of a profile that it names. Each function throws, saying what the profile
// does have, when nothing matches. A vector<bool> is indexed by the profile's ids.

#include <functional>
#include <string>
#include <vector>

#include "offline/profile/profile.h"
#include "offline/table/table.h"

namespace strobo::analysis {

/// By the whole name, the name without template arguments and parameters, its last components, or a part that only
/// one name has: the first of these that matches anything. Functions that were folded into one answer to each name.
std::vector<bool> functions_named(const profile::Profile& profile, const std::string& name);
/// The same, with the bodies of their OpenMP regions. Those are found even if the function itself was never sampled.
std::vector<bool> functions_with_regions_named(const profile::Profile& profile, const std::string& name);
/// The warning that says why a module's file or its debug information could not be read; or empty.
std::string warning_about_names(const profile::Profile& profile, const profile::Module& module);
/// By the whole name or path, or else by a part of the name.
std::vector<bool> modules_named(const profile::Profile& profile, const std::string& name);
/// By name or by "outer/inner", with the regions inside them.
std::vector<bool> regions_named(const profile::Profile& profile, const std::string& name);
/// From a list of their names. "waiting" stands for all time off the CPU, and for spinning.
std::vector<bool> activities_listed(const profile::Profile& profile, const std::string& list, bool on_cpu);
/// By its name or its key in JSON, in any letter case.
profile::MetricId event_named(const profile::Profile& profile, const std::string& name);

/// By process, from a list such as "0-3,100".
std::vector<bool> processes_of_ranks(const profile::Profile& profile, const std::string& list);
/// From a list of OpenMP numbers, thread ids, ranges of those, names and "main".
std::vector<bool> threads_listed(const profile::Profile& profile, const std::string& list);
/// From "FROM:TO".
table::Interval seconds_in(const profile::Profile& profile, const std::string& range);

/// The same three for a reader, which has no profile yet. They throw only if the text is malformed.
std::function<bool(std::optional<uint32_t>)> rank_test(const std::string& list);
bool is_thread_listed(const profile::Thread& thread, const std::string& list);
table::Interval seconds_in(const std::string& range);

}  // namespace strobo::analysis
