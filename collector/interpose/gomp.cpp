// libgomp's parallel regions: a team's start, the barrier that ends a region, and idleness between two.

#include <pthread.h>

#include "collector/interpose/gomp_wait.h"

namespace strobo::collector {
namespace {

using format::OpenMpState;
using StartRegion = long (*)(GompBody, void*, long, long, long, long, long, long);

struct Region {
    void* reductions;  ///< GOMP_parallel_reductions reads the first word of the body's data.
    GompBody body;
    void* data;
    const GompRuntime* runtime;
    void* entry;            ///< The runtime's function that opened it.
    Membership membership;  ///< Made here, since each line that a worker fetches from the opener delays them both.
    const SampledThread* opener;
};

/// A worker ends in the middle of a wait when its team shrinks, and after every nested region.
void end_wait_at_thread_exit() noexcept {
    static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
    static constinit pthread_key_t key = 0;
    static constinit bool has_key = false;
    pthread_once(&once, [] {
        const auto at_exit = [](void*) {
            if (this_thread != nullptr) end_innermost_wait(*this_thread);
        };
        has_key = pthread_key_create(&key, at_exit) == 0;
    });
    if (has_key) pthread_setspecific(key, &key);
}

void join_team(SampledThread& worker, const Region& region) noexcept {
    const bool is_new = worker.team.number_plus_one == 0;
    end_innermost_wait(worker);
    const auto number = reinterpret_cast<int (*)()>(region.runtime->functions[gomp_index("omp_get_thread_num")]);
    worker.team.join(region.membership, number());
    if (!is_new) return;
    // All that it has done so far is to wait for the team's other threads to start. A wait that was never opened
    // reaches back to the start of the thread.
    worker.team.waiting = OpenMpState::barrier;
    close_wait(worker, {address_of(region.entry)}, {});
    worker.team.waiting = OpenMpState::none;
    end_wait_at_thread_exit();
}

/// A worker's waits lie inside the runtime. They are what remains between two bodies.
void run_region_body(void* argument) {
    const auto& region = *static_cast<const Region*>(argument);
    const bool is_worker = this_thread != nullptr && this_thread != region.opener;
    if (is_worker) join_team(*this_thread, region);
    // A worker keeps the runtime, for the tasks that it runs in the closing barrier.
    team_runtime = region.runtime;
    run_as_work(region.data, region.body);
    if (!is_worker || this_thread == nullptr) return;
    this_thread->team.waiting = OpenMpState::barrier;
    OpenWait wait{address_of(region.entry)};
    open_wait(*this_thread, wait);
}

long run_region(size_t index, GompBody body, void* data, long a, long b, long c, long d, long e, long f) {
    const GompRuntime& runtime = gomp_runtime_for(reinterpret_cast<void*>(body));
    void* entry = runtime.functions[index];
    const auto next = reinterpret_cast<StartRegion>(entry);
    if (next == nullptr) return body(data), 1;
    if (runtime.has_ompt) return next(body, data, a, b, c, d, e, f);

    void* reductions = index == gomp_index("GOMP_parallel_reductions") ? *static_cast<void**>(data) : nullptr;
    Region region{reductions, body, data, &runtime, entry, Membership::in(open_parallel_region(current_registers())),
                  this_thread};
    const GompRuntime* outer = team_runtime;
    const GompWait wait(entry, OpenMpState::barrier, region.membership.opening);
    const long result = next(run_region_body, &region, a, b, c, d, e, f);
    close_parallel_region();
    team_runtime = outer;
    return result;
}

/// Code from before GCC 4.9 starts a team, runs the body itself, and then ends the region by a second call.
struct SplitRegion {
    Region region;
    const GompRuntime* outer;
};
constinit thread_local SplitRegion split_regions[2]{};
constinit thread_local size_t split_depth = 0;

long start_split_region(size_t index, GompBody body, void* data, long a, long b, long c, long d, long e) {
    const GompRuntime& runtime = gomp_runtime_for(reinterpret_cast<void*>(body));
    void* entry = runtime.functions[index];
    const auto next = reinterpret_cast<StartRegion>(entry);
    if (next == nullptr) return 0;
    if (split_depth++ >= std::size(split_regions)) return next(body, data, a, b, c, d, e, 0);
    SplitRegion& split = split_regions[split_depth - 1];
    split = {{nullptr, body, data, &runtime, entry, {}, this_thread}, team_runtime};
    if (runtime.has_ompt) return next(body, data, a, b, c, d, e, 0);
    split.region.membership = Membership::in(open_parallel_region(current_registers()));
    team_runtime = &runtime;
    const GompWait wait(entry, OpenMpState::barrier);
    return next(run_region_body, &split.region, a, b, c, d, e, 0);
}

}  // namespace

STROBO_EXPORT(void, GOMP_parallel_end) {
    const SplitRegion* split = split_depth - 1 < std::size(split_regions) ? &split_regions[split_depth - 1] : nullptr;
    const GompRuntime& runtime =
        split != nullptr ? *split->region.runtime : gomp_runtime_for(__builtin_return_address(0));
    void* next = runtime.functions[gomp_index("GOMP_parallel_end")];
    if (next == nullptr) return;
    if (runtime.has_ompt) {
        reinterpret_cast<void (*)()>(next)();
    } else {
        call_as_wait(0, 0, next, OpenMpState::barrier);
    }
    if (split_depth > 0) --split_depth;
    if (split == nullptr || runtime.has_ompt) return;
    close_parallel_region();
    team_runtime = split->outer;
}

#define STROBO_GOMP_REGION(name)                                                                           \
    STROBO_EXPORT(long, name, GompBody body, void* data, long a, long b, long c, long d, long e, long f) { \
        return run_region(gomp_index(#name), body, data, a, b, c, d, e, f);                                \
    }
#define STROBO_GOMP_SPLIT_REGION(name)                                                             \
    STROBO_EXPORT(long, name, GompBody body, void* data, long a, long b, long c, long d, long e) { \
        return start_split_region(gomp_index(#name), body, data, a, b, c, d, e);                   \
    }

STROBO_GOMP_REGION(GOMP_parallel)
STROBO_GOMP_REGION(GOMP_parallel_reductions)
STROBO_GOMP_REGION(GOMP_parallel_sections)
STROBO_GOMP_REGION(GOMP_parallel_loop_static)
STROBO_GOMP_REGION(GOMP_parallel_loop_dynamic)
STROBO_GOMP_REGION(GOMP_parallel_loop_guided)
STROBO_GOMP_REGION(GOMP_parallel_loop_runtime)
STROBO_GOMP_REGION(GOMP_parallel_loop_nonmonotonic_dynamic)
STROBO_GOMP_REGION(GOMP_parallel_loop_nonmonotonic_guided)
STROBO_GOMP_REGION(GOMP_parallel_loop_nonmonotonic_runtime)
STROBO_GOMP_REGION(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

STROBO_GOMP_SPLIT_REGION(GOMP_parallel_start)
STROBO_GOMP_SPLIT_REGION(GOMP_parallel_sections_start)
STROBO_GOMP_SPLIT_REGION(GOMP_parallel_loop_static_start)
STROBO_GOMP_SPLIT_REGION(GOMP_parallel_loop_dynamic_start)
STROBO_GOMP_SPLIT_REGION(GOMP_parallel_loop_guided_start)
STROBO_GOMP_SPLIT_REGION(GOMP_parallel_loop_runtime_start)

}  // namespace strobo::collector
