// libgomp's waits for other threads of the team: barriers, waits for tasks, and turns in an ordered loop.
// GOMP_doacross_wait is left alone. It only ever spins, so samples show it.

#include "collector/interpose/gomp_wait.h"

namespace strobo::collector {
namespace {

/// None of these has more than two arguments.
long wait_for_team(long first, long second, size_t index, format::OpenMpState state, const void* caller) {
    // The call belongs to the team. It is often a tail call, which hides its caller.
    const GompRuntime* runtime = known_gomp_runtime(caller);
    if (runtime == nullptr) runtime = team_runtime != nullptr ? team_runtime : &bind_gomp_runtime(caller);
    void* next = runtime->functions[index];
    if (next == nullptr) return 0;
    if (runtime->has_ompt) return reinterpret_cast<long (*)(long, long)>(next)(first, second);
    return call_as_wait(first, second, next, state);
}

/// For a call that follows one that we don't wrap, and must reach the same runtime. These are never tail calls.
long wait_in_callers_runtime(long first, long second, size_t index, format::OpenMpState state, const void* caller) {
    gomp_runtime_for(caller);
    return wait_for_team(first, second, index, state, caller);
}

}  // namespace

STROBO_EXPORT(bool, GOMP_single_start) {
    void* next = gomp_runtime_for(__builtin_return_address(0)).functions[gomp_index("GOMP_single_start")];
    const bool takes_it = next == nullptr || reinterpret_cast<bool (*)()>(next)();
    if (this_thread != nullptr) this_thread->team.is_in_single = takes_it;
    return takes_it;
}

/// The others wait in it for the data of the one that takes the section, which gets null.
STROBO_EXPORT(long, GOMP_single_copy_start) {
    const long data = wait_in_callers_runtime(0, 0, gomp_index("GOMP_single_copy_start"), format::OpenMpState::barrier,
                                              __builtin_return_address(0));
    if (this_thread != nullptr) this_thread->team.is_in_single = data == 0;
    return data;
}

#define STROBO_GOMP_WAIT(name, state, wait)                                                                     \
    STROBO_EXPORT(long, name, long first, long second) {                                                        \
        return wait(first, second, gomp_index(#name), format::OpenMpState::state, __builtin_return_address(0)); \
    }

STROBO_GOMP_WAIT(GOMP_barrier, barrier, wait_for_team)
STROBO_GOMP_WAIT(GOMP_barrier_cancel, barrier, wait_for_team)
STROBO_GOMP_WAIT(GOMP_loop_end, barrier, wait_for_team)
STROBO_GOMP_WAIT(GOMP_loop_end_cancel, barrier, wait_for_team)
STROBO_GOMP_WAIT(GOMP_sections_end, barrier, wait_for_team)
STROBO_GOMP_WAIT(GOMP_sections_end_cancel, barrier, wait_for_team)
STROBO_GOMP_WAIT(GOMP_workshare_task_reduction_unregister, barrier, wait_for_team)
STROBO_GOMP_WAIT(GOMP_taskwait, barrier, wait_for_team)
STROBO_GOMP_WAIT(GOMP_taskwait_depend, barrier, wait_for_team)
STROBO_GOMP_WAIT(GOMP_taskgroup_end, barrier, wait_for_team)
STROBO_GOMP_WAIT(GOMP_single_copy_end, barrier, wait_in_callers_runtime)

STROBO_GOMP_WAIT(GOMP_ordered_start, lock, wait_in_callers_runtime)
// An iteration that skips the ordered section waits for its turn when it asks for the next.
STROBO_GOMP_WAIT(GOMP_loop_ordered_static_next, lock, wait_in_callers_runtime)
STROBO_GOMP_WAIT(GOMP_loop_ordered_dynamic_next, lock, wait_in_callers_runtime)
STROBO_GOMP_WAIT(GOMP_loop_ordered_guided_next, lock, wait_in_callers_runtime)
STROBO_GOMP_WAIT(GOMP_loop_ordered_runtime_next, lock, wait_in_callers_runtime)
STROBO_GOMP_WAIT(GOMP_loop_ull_ordered_static_next, lock, wait_in_callers_runtime)
STROBO_GOMP_WAIT(GOMP_loop_ull_ordered_dynamic_next, lock, wait_in_callers_runtime)
STROBO_GOMP_WAIT(GOMP_loop_ull_ordered_guided_next, lock, wait_in_callers_runtime)
STROBO_GOMP_WAIT(GOMP_loop_ull_ordered_runtime_next, lock, wait_in_callers_runtime)

}  // namespace strobo::collector
