#pragma once

#include <string_view>

namespace strobo::metrics {

/// A name that `-e` takes for the operands of some metrics. Its lists are separated by spaces.
struct EventSet {
    std::string_view name;
    std::string_view description;
    std::string_view required;
    std::string_view optional;  ///< Counted where the CPU has them.
};

inline constexpr std::string_view kNoEvents = "none";

inline constexpr EventSet kEventSets[] = {
    {"default", "What is counted without -e", "page-faults context-switches", "cycles instructions"},
    {kNoEvents, "No events at all: only time", "", ""},
    {"ipc", "Instructions per cycle", "cycles instructions", ""},
    {"cache", "Cache miss ratios, misses per thousand instructions and loads per cycle",
     "instructions cache-references cache-misses", "cycles L1-dcache-loads L1-dcache-load-misses"},
    {"branch", "Branch miss ratio and misses per thousand instructions", "instructions branches branch-misses", ""},
    {"flops", "FLOP/s, FLOPs per instruction and vector share", "instructions fp-ops", "vector-fp-ops"},
};

}  // namespace strobo::metrics
