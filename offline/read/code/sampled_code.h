#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "offline/records/recording.h"

namespace strobo::read {

/// The CPU time at each sampled address, over all threads and stacks. It is far smaller than a call tree with
/// addresses, so every reading can afford it.
struct SampledCode {
    struct Time {
        uint64_t samples = 0, nanoseconds = 0;
        uint64_t math_nanoseconds = 0;  ///< In the calls of the maths library that are made here.
    };
    using ByAddress = std::unordered_map<uint64_t, Time>;

    void add(const records::Recording& recording);
    void add(const SampledCode& other);

    bool is_wanted_whole = false;                                      ///< Otherwise the system's modules are left out.
    uint64_t nanoseconds = 0;                                          ///< Of all samples.
    std::map<std::pair<std::string, std::string>, ByAddress> modules;  ///< By path and build id.
};

}  // namespace strobo::read
