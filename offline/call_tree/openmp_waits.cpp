#include "offline/call_tree/openmp_waits.h"

#include <algorithm>

#include "offline/symbols/libraries.h"

namespace strobo::call_tree {
namespace {

using format::OpenMpState;
using CallSpan = std::span<const Call* const>;

/// Functions that wait, by the starts of their names: those that the collector hears nothing of, and those of a runtime
/// that is linked statically. Fortran's names end in an underscore.
constexpr std::string_view kLockWaits[] = {
    "omp_set_lock",           "omp_set_nest_lock",        "GOMP_atomic_start",
    "GOMP_critical_start",    "GOMP_critical_name_start", "GOMP_ordered_start",
    "gomp_ordered_sync",      "gomp_mutex_lock_slow",     "GOMP_doacross_wait",
    "GOMP_doacross_ull_wait", "__kmpc_set_lock",          "__kmpc_set_nest_lock",
    "__kmpc_critical",        "__kmpc_ordered",           "__kmpc_doacross_wait",
    "__kmpc_dispatch_fini",   "__kmp_acquire_",
};
constexpr std::string_view kBarrierWaits[] = {
    "GOMP_taskwait",         "GOMP_taskgroup_end",  "gomp_task_maybe_wait",
    "gomp_ptrlock_get_slow", "__kmpc_omp_taskwait", "__kmpc_omp_wait_deps",
    "__kmpc_end_taskgroup",  "__kmp_wait_",         "__kmpc_dispatch_init",
};

std::string_view name_of(const Call* call) { return call->site->frames[0].function; }

bool in_runtime(const Call* call) { return call->role == Role::openmp_runtime; }

OpenMpState wait_named(std::string_view name) {
    const auto starts_name = [&](std::string_view start) { return name.starts_with(start); };
    if (std::ranges::any_of(kLockWaits, starts_name)) return OpenMpState::lock;
    return std::ranges::any_of(kBarrierWaits, starts_name) ? OpenMpState::barrier : OpenMpState::none;
}

/// The outermost name counts, since one kind of wait is built on another.
OpenMpState wait_named_in(CallSpan tail) {
    for (const Call* call : tail) {
        if (call->site == nullptr) continue;
        if (const OpenMpState wait = wait_named(name_of(call)); wait != OpenMpState::none) return wait;
        if (in_runtime(call) && name_of(call).find("barrier") != std::string_view::npos) return OpenMpState::barrier;
    }
    return OpenMpState::none;
}

bool name_holds_any(const Call* call, std::initializer_list<std::string_view> parts) {
    return call->site != nullptr &&
           std::ranges::any_of(parts, [&](auto part) { return name_of(call).find(part) != std::string_view::npos; });
}

bool gives_up_the_cpu(const Call* call) { return name_holds_any(call, {"sched_yield", "pthread_cond_"}); }

/// Whether a runtime would call this function of the C library's while it waits. A call of any other comes from a task
/// that ended in a jump to it, and so left no frame of its own.
bool is_part_of_waiting(const Call* call) {
    return call->site == nullptr || call->site->module->name == symbols::kVdso || gives_up_the_cpu(call) ||
           name_holds_any(call, {"pthread_mutex_", "syscall", "clock_gettime", "gettimeofday"});
}

OpenMpState wait_by_names(CallSpan work, CallSpan tail) {
    const auto called = std::find_if(tail.rbegin(), tail.rend(), in_runtime).base();
    if (called == tail.begin()) return OpenMpState::none;
    if (called != tail.end() && !is_part_of_waiting(*called)) return OpenMpState::none;
    // A function that ends in a jump leaves no frame, and then only its caller's instruction names it.
    OpenMpState wait = work.empty() ? OpenMpState::none : wait_named(work.back()->site->callee);
    if (wait == OpenMpState::none && !work.empty()) wait = wait_named(name_of(work.back()));
    if (wait == OpenMpState::none) wait = wait_named_in(tail);
    if (wait != OpenMpState::none) return wait;
    // A thread that the runtime started, and that is running nothing of the program's.
    if (work.empty() && tail.front()->role == Role::c_library) return OpenMpState::idle;
    return called != tail.end() && gives_up_the_cpu(*called) ? OpenMpState::barrier : OpenMpState::none;
}

}  // namespace

size_t end_of_work(CallSpan calls) {
    const auto is_work = [](const Call* call) {
        return call->role == Role::program || call->role == Role::mpi_library;
    };
    return std::find_if(calls.rbegin(), calls.rend(), is_work).base() - calls.begin();
}

OpenMpState openmp_wait_of(CallSpan calls, OpenMpState state) {
    const CallSpan work = calls.first(end_of_work(calls));
    const CallSpan tail = calls.subspan(work.size());
    if (state == OpenMpState::none) return wait_by_names(work, tail);
    // The collector was told of a wait. That holds unless the runtime is running one of the program's tasks meanwhile.
    const auto in_libc = [](const Call* call) { return call->role == Role::c_library; };
    return work.empty() || !std::ranges::all_of(tail, in_libc) ? state : OpenMpState::none;
}

}  // namespace strobo::call_tree
