#pragma once

#include <string>

#include "offline/stat/series.h"

namespace strobo::stat {

struct ClocksOptions {
    Sources sources = Sources::automatic;
    std::optional<Clock::duration> interval;
    std::optional<uint64_t> count;
    std::string format = "text";
    std::string output;
};

/// `strobo clocks`. It writes to no register.
int run_clocks(const ClocksOptions& options);

}  // namespace strobo::stat
