#pragma once

#include <optional>
#include <string>
#include <vector>

namespace strobo::inventory {

/// What this user can measure here, found by trying.
struct Abilities {
    bool perf_event = false;
    bool pmu = false;
    std::optional<long> paranoid;
    std::optional<long> counters;     ///< How many hardware events count at once. Missing if we may not find out.
    std::optional<bool> user_reads;   ///< Missing if no hardware event opens.
    long highest_rate = 0;            ///< Hz.
    std::vector<std::string> advice;  ///< What to change to get more.
};

Abilities try_abilities();

}  // namespace strobo::inventory
