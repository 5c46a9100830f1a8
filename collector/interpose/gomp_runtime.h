#pragma once
// Which OpenMP runtime a call is meant for. A process can have several: Python packages each bring their own.

#include <cstddef>
#include <iterator>
#include <string_view>

namespace strobo::collector {

constexpr const char* kGompNames[] = {
    "omp_get_thread_num",
    "GOMP_parallel",
    "GOMP_parallel_reductions",
    "GOMP_parallel_sections",
    "GOMP_parallel_loop_static",
    "GOMP_parallel_loop_dynamic",
    "GOMP_parallel_loop_guided",
    "GOMP_parallel_loop_runtime",
    "GOMP_parallel_loop_nonmonotonic_dynamic",
    "GOMP_parallel_loop_nonmonotonic_guided",
    "GOMP_parallel_loop_nonmonotonic_runtime",
    "GOMP_parallel_loop_maybe_nonmonotonic_runtime",
    "GOMP_barrier",
    "GOMP_barrier_cancel",
    "GOMP_loop_end",
    "GOMP_loop_end_cancel",
    "GOMP_sections_end",
    "GOMP_sections_end_cancel",
    "GOMP_taskwait",
    "GOMP_taskgroup_end",
    "GOMP_critical_start",
    "GOMP_critical_name_start",
    "GOMP_ordered_start",
};

consteval size_t gomp_index(std::string_view name) {
    size_t index = 0;
    while (kGompNames[index] != name) ++index;
    return index;
}

struct GompRuntime {
    void* functions[std::size(kGompNames)];  ///< All null if the process has no runtime.
    bool has_ompt;                           ///< Then it tells of its waits itself.
};

/// Null if the caller's module has not been seen since the last dlclose. Takes no lock.
const GompRuntime* known_gomp_runtime(const void* caller) noexcept;
/// May take the loader's lock.
const GompRuntime& gomp_runtime_for(const void* caller) noexcept;

}  // namespace strobo::collector
