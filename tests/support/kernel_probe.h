#pragma once
// What the kernel lets this test do, found by asking it directly. A test that asked strobo would skip itself whenever
// strobo is broken.

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

namespace strobo::test {

/// What a perf event watches. Each needs more privilege than the one before it.
enum class PerfReach : uint8_t { own_user_mode, own_kernel_mode, whole_cpu };

inline bool kernel_opens_event(uint32_t type, uint64_t config, PerfReach reach) {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = type;
    attributes.config = config;
    attributes.exclude_kernel = attributes.exclude_hv = reach == PerfReach::own_user_mode;
    const bool whole_cpu = reach == PerfReach::whole_cpu;
    const long descriptor = syscall(SYS_perf_event_open, &attributes, whole_cpu ? -1 : 0,
                                    whole_cpu ? sched_getcpu() : -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor >= 0) close(static_cast<int>(descriptor));
    return descriptor >= 0;
}

/// Whether this user may count software events that far.
inline bool perf_event_is_allowed(PerfReach reach = PerfReach::own_user_mode) {
    return kernel_opens_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, reach);
}

/// Whether there is a PMU, and this user may count their own threads with it.
inline bool hardware_events_are_allowed() {
    return kernel_opens_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, PerfReach::own_user_mode);
}

}  // namespace strobo::test
