#pragma once

#include <sys/resource.h>

#include <bit>
#include <cstdint>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {

/// The process's current limit on `resource`. Signal-safe.
inline rlim_t soft_limit(int resource) noexcept {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    raw_call(SYS_prlimit64, 0, resource, nullptr, &limit);
    return limit.rlim_cur;
}

/// How many CPUs the process could use when this was first called, which is at its start.
inline uint32_t usable_cpus() noexcept {
    static constinit uint32_t count = 0;
    if (count != 0) return count;
    uint64_t allowed[64] = {};
    raw_call(SYS_sched_getaffinity, 0, sizeof allowed, allowed);
    uint32_t found = 0;
    for (const uint64_t word : allowed) found += std::popcount(word);
    return count = found != 0 ? found : 1;
}

}  // namespace strobo::collector
