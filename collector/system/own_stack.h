#pragma once
// The program's stack may have no room left, so the collector works on stacks of its own. All of it is signal-safe.

#include <type_traits>

#include "collector/system/architecture.h"
#include "collector/system/confinement.h"
#include "collector/system/contexts.h"
#include "collector/system/own_memory.h"
#include "collector/system/signal_set.h"

namespace strobo::collector {

constexpr size_t kOwnStackBytes = size_t{128} * 1024;

/// The calling thread's, which is also its signal stack. Empty on a thread that is not sampled.
inline constinit thread_local AddressRange own_stack{};
/// The one that libc made for it.
inline constinit thread_local AddressRange thread_stack{};

template <typename Job>
void call_with_token(void* argument) noexcept {
    Job& job = *static_cast<Job*>(argument);
    if constexpr (std::is_invocable_v<Job>) {
        job();
    } else {
        OwnStackGrant::run(job);
    }
}

/// Runs `job` on `stack`, unless the caller is there already. The job may take an OwnStack.
template <typename Job>
void run_on(AddressRange stack, Job job) noexcept {
    if (stack.holds(current_registers().sp)) return call_with_token<Job>(&job);
    // valgrind would take a switch to a nearby stack for a huge frame. It knows the thread's stack, but not a fiber's.
    constexpr uintptr_t kNearby = 256;
    const uintptr_t here = current_registers().sp;
    const bool is_on_fiber = thread_stack.end != 0 && !thread_stack.holds(here);
    const uintptr_t fiber =
        is_on_fiber ? ask_valgrind(ValgrindRequest::register_stack, here - kNearby, here + kNearby) : 0;
    const uintptr_t ours = ask_valgrind(ValgrindRequest::register_stack, stack.start, stack.end);
    strobo_call_on_stack(&job, call_with_token<Job>, pointer_to<void>(stack.end));
    ask_valgrind(ValgrindRequest::deregister_stack, ours);
    if (is_on_fiber) ask_valgrind(ValgrindRequest::deregister_stack, fiber);
}

/// Runs `job` with all signals blocked on a stack of ours, from any thread. Skips it if there is no memory for one, or
/// if the process is confined.
template <typename Job>
void run_aside(Job job) noexcept {
    if (is_confined) return;
    const AllSignalsBlocked blocked;
    if (own_stack.end != 0) return run_on(own_stack, job);
    void* pages = map_pages(kOwnStackBytes);
    if (pages == nullptr) return;
    run_on({address_of(pages), address_of(pages) + kOwnStackBytes}, job);
    unmap_pages(pages, kOwnStackBytes);
}

}  // namespace strobo::collector
