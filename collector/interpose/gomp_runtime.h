#pragma once
// Which OpenMP runtime a call is meant for. A process can have several: Python packages each bring their own.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <iterator>
#include <string_view>

#include "collector/system/memory.h"
#include "collector/unwind/loader.h"

namespace strobo::collector {

/// Rows of characters, since pointers would have to be relocated in every process.
constexpr char kGompNames[][48] = {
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
    "GOMP_parallel_start",
    "GOMP_parallel_sections_start",
    "GOMP_parallel_loop_static_start",
    "GOMP_parallel_loop_dynamic_start",
    "GOMP_parallel_loop_guided_start",
    "GOMP_parallel_loop_runtime_start",
    "GOMP_parallel_end",
    "GOMP_barrier",
    "GOMP_barrier_cancel",
    "GOMP_loop_end",
    "GOMP_loop_end_cancel",
    "GOMP_sections_end",
    "GOMP_sections_end_cancel",
    "GOMP_single_start",
    "GOMP_single_copy_start",
    "GOMP_single_copy_end",
    "GOMP_workshare_task_reduction_unregister",
    "GOMP_task",
    "GOMP_taskloop",
    "GOMP_taskloop_ull",
    "GOMP_taskwait",
    "GOMP_taskwait_depend",
    "GOMP_taskgroup_end",
    "GOMP_target_ext",
    "GOMP_target_update_ext",
    "GOMP_target_enter_exit_data",
    "GOMP_ordered_start",
    "GOMP_loop_ordered_static_next",
    "GOMP_loop_ordered_dynamic_next",
    "GOMP_loop_ordered_guided_next",
    "GOMP_loop_ordered_runtime_next",
    "GOMP_loop_ull_ordered_static_next",
    "GOMP_loop_ull_ordered_dynamic_next",
    "GOMP_loop_ull_ordered_guided_next",
    "GOMP_loop_ull_ordered_runtime_next",
    "GOMP_critical_start",
    "GOMP_critical_name_start",
    "GOMP_atomic_start",
    // The rest are pairs.
    "omp_set_lock",
    "omp_test_lock",
    "omp_set_nest_lock",
    "omp_test_nest_lock",
    "omp_set_lock_",
    "omp_test_lock_",
    "omp_set_nest_lock_",
    "omp_test_nest_lock_",
};

consteval size_t gomp_index(std::string_view name) {
    size_t index = 0;
    while (kGompNames[index] != name) ++index;
    return index;
}

struct GompRuntime {
    bool has_ompt;                           ///< Then it tells of its waits itself.
    void* functions[std::size(kGompNames)];  ///< All null if the process has no runtime.

    bool operator==(const GompRuntime&) const = default;
};

/// That of the region that the thread is working in, or for a worker, the last one that it worked in.
inline constinit thread_local const GompRuntime* team_runtime = nullptr;

/// The runtime that one module's calls go to.
struct GompBinding {
    std::atomic<bool> ready;
    bool permanent;
    uint32_t unloads;
    AddressRange module;
    const GompRuntime* runtime;
};

/// A ring, long enough that nobody still uses the entry that is overwritten.
alignas(kLargeGlobal) inline constinit GompBinding gomp_bindings[1024]{};
inline constinit std::atomic<size_t> gomp_bindings_made{0};

/// Null if the caller's module has not been seen since the last dlclose. Takes no lock.
inline const GompRuntime* known_gomp_runtime(const void* caller) noexcept {
    constexpr size_t kSearched = 64;
    const size_t made = gomp_bindings_made.load(std::memory_order_relaxed);
    for (size_t age = 1; age <= std::min(made, kSearched); ++age) {
        const GompBinding& binding = gomp_bindings[(made - age) % std::size(gomp_bindings)];
        if (binding.ready.load(std::memory_order_acquire) && binding.module.holds(address_of(caller)) &&
            (binding.permanent || binding.unloads == unload_count.load(std::memory_order_relaxed))) {
            return binding.runtime;
        }
    }
    return nullptr;
}

/// May take the loader's lock.
const GompRuntime& bind_gomp_runtime(const void* caller) noexcept;

inline const GompRuntime& gomp_runtime_for(const void* caller) noexcept {
    const GompRuntime* known = known_gomp_runtime(caller);
    return known != nullptr ? *known : bind_gomp_runtime(caller);
}

}  // namespace strobo::collector
