// GNU libgomp calls no tool, so its entry points are wrapped. Their arguments are all integers and pointers, and are
// passed on as they lie.

#include "collector/interpose/gomp_runtime.h"
#include "collector/interpose/next_symbol.h"
#include "collector/sampling/wait_scope.h"

namespace strobo::collector {
namespace {

using format::OpenMpState;
using RegionBody = void (*)(void*);
using StartRegion = long (*)(RegionBody, void*, long, long, long, long, long, long);
using WaitInRuntime = long (*)(void*);

/// That of the region that the thread is working in.
constinit thread_local const GompRuntime* team_runtime = nullptr;

struct Region {
    void* reductions;  ///< GOMP_parallel_reductions reads the first word of the body's data.
    RegionBody body;
    void* data;
    const GompRuntime* runtime;
    const Opening* opening;
    const SampledThread* opener;
    OpenWait closing_wait;  ///< The opener's, for the barrier that ends the region.
};

/// The barrier at the end of a region, and a worker's idleness after it, lie inside the runtime. They are what
/// remains between two bodies.
void run_region_body(void* argument) {
    auto& region = *static_cast<Region*>(argument);
    SampledThread* thread = this_thread;
    const bool is_worker = thread != nullptr && thread != region.opener;
    if (is_worker) {
        if (const OpenWait idle = thread->off_cpu.wait; idle.function != 0) close_wait(*thread, idle, {});
        const auto number = reinterpret_cast<int (*)()>(region.runtime->functions[gomp_index("omp_get_thread_num")]);
        thread->team.join(region.opening, number());
    }
    const GompRuntime* outer = std::exchange(team_runtime, region.runtime);
    region.body(region.data);
    team_runtime = outer;
    if (thread == nullptr) return;
    thread->team.waiting = OpenMpState::barrier;
    OpenWait workers_wait{region.closing_wait.function};
    open_wait(*thread, is_worker ? workers_wait : region.closing_wait);
}

long start_region(size_t index, RegionBody body, void* data, long a, long b, long c, long d, long e, long f) {
    const GompRuntime runtime = gomp_runtime_for(reinterpret_cast<void*>(body));
    const auto next = reinterpret_cast<StartRegion>(runtime.functions[index]);
    if (next == nullptr) return body(data), 1;
    if (runtime.has_ompt) return next(body, data, a, b, c, d, e, f);

    SampledThread* thread = this_thread;
    const OpenWait wait{reinterpret_cast<uintptr_t>(next), current_registers()};
    void* reductions = index == gomp_index("GOMP_parallel_reductions") ? *static_cast<void**>(data) : nullptr;
    Region region{reductions, body, data, &runtime, open_parallel_region(wait.registers), thread, wait};
    if (thread == nullptr) return next(run_region_body, &region, a, b, c, d, e, f);

    const OpenWait outer_wait = thread->off_cpu.wait;
    const OpenMpState outer_state = std::exchange(thread->team.waiting, OpenMpState::none);
    const long result = next(run_region_body, &region, a, b, c, d, e, f);
    close_parallel_region();
    close_wait(*thread, region.closing_wait, outer_wait);
    thread->team.waiting = outer_state;
    return result;
}

long wait_in_runtime(size_t index, OpenMpState state, const void* caller, void* argument) {
    // A barrier belongs to the team. It is often a tail call, which hides its caller, and a worker must not want the
    // loader's lock, which its opener holds if it is a library's constructor.
    const GompRuntime* runtime = known_gomp_runtime(caller);
    if (runtime == nullptr && state == OpenMpState::barrier) runtime = team_runtime;
    if (runtime == nullptr) runtime = &gomp_runtime_for(caller);
    const auto next = reinterpret_cast<WaitInRuntime>(runtime->functions[index]);
    if (next == nullptr) return 0;
    SampledThread* thread = this_thread;
    if (thread == nullptr || runtime->has_ompt) return next(argument);

    const OpenMpState outer_state = std::exchange(thread->team.waiting, state);
    long result = 0;
    {
        const WaitScope wait(next);
        result = next(argument);
    }
    thread->team.waiting = outer_state;
    return result;
}

}  // namespace

#define STROBO_GOMP_REGION(name)                                                                             \
    STROBO_EXPORT(long, name, RegionBody body, void* data, long a, long b, long c, long d, long e, long f) { \
        return start_region(gomp_index(#name), body, data, a, b, c, d, e, f);                                \
    }
#define STROBO_GOMP_WAIT(name, state)                                                                         \
    STROBO_EXPORT(long, name, void* argument) {                                                               \
        return wait_in_runtime(gomp_index(#name), OpenMpState::state, __builtin_return_address(0), argument); \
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

STROBO_GOMP_WAIT(GOMP_barrier, barrier)
STROBO_GOMP_WAIT(GOMP_barrier_cancel, barrier)
STROBO_GOMP_WAIT(GOMP_loop_end, barrier)
STROBO_GOMP_WAIT(GOMP_loop_end_cancel, barrier)
STROBO_GOMP_WAIT(GOMP_sections_end, barrier)
STROBO_GOMP_WAIT(GOMP_sections_end_cancel, barrier)
STROBO_GOMP_WAIT(GOMP_taskwait, barrier)
STROBO_GOMP_WAIT(GOMP_taskgroup_end, barrier)
STROBO_GOMP_WAIT(GOMP_critical_start, lock)
STROBO_GOMP_WAIT(GOMP_critical_name_start, lock)
STROBO_GOMP_WAIT(GOMP_ordered_start, lock)

}  // namespace strobo::collector
