#include "offline/call_tree/openmp_waits.h"

#include <algorithm>

#include "offline/symbols/libraries.h"

namespace strobo::call_tree {
namespace {

using format::OpenMpState;
using Frames = std::span<const Step* const>;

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
    "GOMP_taskwait",       "GOMP_taskgroup_end",   "gomp_task_maybe_wait", "gomp_ptrlock_get_slow",
    "__kmpc_omp_taskwait", "__kmpc_omp_wait_deps", "__kmpc_end_taskgroup", "__kmp_wait_",
};

std::string_view name_of(const Step* step) { return step->site->frames[0].function; }

bool in_runtime(const Step* step) { return step->role == Role::openmp_runtime; }

OpenMpState wait_named(std::string_view name) {
    const auto starts_name = [&](std::string_view start) { return name.starts_with(start); };
    if (std::ranges::any_of(kLockWaits, starts_name)) return OpenMpState::lock;
    return std::ranges::any_of(kBarrierWaits, starts_name) ? OpenMpState::barrier : OpenMpState::none;
}

/// The outermost name counts, since one kind of wait is built on another.
OpenMpState wait_named_in(Frames tail) {
    for (const Step* step : tail) {
        if (step->site == nullptr) continue;
        if (const OpenMpState wait = wait_named(name_of(step)); wait != OpenMpState::none) return wait;
        if (in_runtime(step) && name_of(step).find("barrier") != std::string_view::npos) return OpenMpState::barrier;
    }
    return OpenMpState::none;
}

bool name_holds_any(const Step* step, std::initializer_list<std::string_view> parts) {
    return step->site != nullptr &&
           std::ranges::any_of(parts, [&](auto part) { return name_of(step).find(part) != std::string_view::npos; });
}

bool gives_up_the_cpu(const Step* step) { return name_holds_any(step, {"sched_yield", "pthread_cond_"}); }

/// Whether a runtime would call this function of the C library's while it waits. A task whose last act is a call to any
/// other leaves no frame of its own, and looks the same.
bool is_part_of_waiting(const Step* step) {
    return step->site == nullptr || step->site->module->name == symbols::kVdso || gives_up_the_cpu(step) ||
           name_holds_any(step, {"pthread_mutex_", "syscall", "clock_gettime", "gettimeofday"});
}

OpenMpState wait_by_names(Frames work, Frames tail) {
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

size_t end_of_work(Frames steps) {
    const auto is_work = [](const Step* step) {
        return step->role == Role::program || step->role == Role::mpi_library;
    };
    return std::find_if(steps.rbegin(), steps.rend(), is_work).base() - steps.begin();
}

OpenMpState openmp_wait_of(Frames steps, OpenMpState state) {
    const Frames work = steps.first(end_of_work(steps));
    const Frames tail = steps.subspan(work.size());
    if (state == OpenMpState::none) return wait_by_names(work, tail);
    // The runtime's word holds unless it has called the program back.
    const auto in_libc = [](const Step* step) { return step->role == Role::c_library; };
    return work.empty() || !std::ranges::all_of(tail, in_libc) ? state : OpenMpState::none;
}

}  // namespace strobo::call_tree
