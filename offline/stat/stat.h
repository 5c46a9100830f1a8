#pragma once

#include <string>
#include <vector>

#include "offline/stat/rows.h"
#include "offline/stat/series.h"

namespace strobo::stat {

struct StatOptions {
    std::string events;  ///< Empty for the default set.
    std::vector<std::string> metrics;
    std::optional<Split> split;
    Sources sources = Sources::automatic;
    Schedule schedule;
    std::string format = "text";
    std::string output;
    std::vector<std::string> command;
};

/// `strobo stat`. Returns the program's status, or dies of the signal that ended it.
int run_stat(const StatOptions& options);

}  // namespace strobo::stat
