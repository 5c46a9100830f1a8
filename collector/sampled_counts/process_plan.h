#pragma once
// What the threads of a process share. `plan_events` fills it in, and after that all of it is signal-safe.

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "runtime/safe/perf/plan.h"

namespace strobo::collector {

struct ProcessPlan {
    perf::Plan plan;
    bool defaults;  ///< The user named no events.
    bool perf_event_allowed;
    uint32_t overflow_rate;  ///< Hz for each hardware event. 0 if the kernel's limit would stop the counters.
    uint32_t sampling_rate;
    size_t page_size;
    std::atomic<bool> user_reads;  ///< False once they are known not to work.
    /// What is left of perf_event_mlock_kb. Beyond it the kernel charges RLIMIT_MEMLOCK, which RDMA needs.
    std::atomic<int64_t> locked_bytes_left;
    int64_t locked_bytes_for_clocks;  ///< Another part of it, for task-clocks.
    bool has_hardware_events;
    std::atomic<bool> open_failed;  ///< On some thread.
};

extern constinit ProcessPlan process_plan;

}  // namespace strobo::collector
