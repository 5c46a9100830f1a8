#pragma once
// Waits in GNU libgomp. It calls no tool and sleeps by raw system calls, so its entry points are wrapped and timed.
// Their arguments are all integers and pointers, and are passed on as machine words.

#include "collector/interpose/gomp_runtime.h"
#include "collector/interpose/next_symbol.h"
#include "collector/sampling/wait_scope.h"

namespace strobo::collector {

/// Of a region or of a task.
using GompBody = void (*)(void*);

/// Records the thread's innermost wait, if it has one, and makes `outer` the innermost.
inline void end_innermost_wait(SampledThread& thread, const OpenWait& outer = {}) noexcept {
    if (const OpenWait wait = thread.off_cpu.wait; wait.function != 0) return close_wait(thread, wait, outer);
    thread.off_cpu.wait = outer;
}

/// Surrounds a call of the runtime's `function`. Unlike a WaitScope, it can be interrupted by run_as_work.
class GompWait {
public:
    [[gnu::always_inline]] GompWait(const void* function, format::OpenMpState state,
                                    const Opening* opened = nullptr) noexcept {
        SampledThread* thread = this_thread;
        if (thread == nullptr) return;
        outer_ = thread->off_cpu.wait;
        outer_state_ = std::exchange(thread->team.waiting, state);
        if (state == format::OpenMpState::barrier) thread->team.is_in_single = false;
        OpenWait wait{.function = address_of(function),
                      .registers = current_registers(),
                      .kind = opened != nullptr ? WaitKind::team_start : WaitKind::usual,
                      .opened = opened};
        open_wait(*thread, wait);
    }
    ~GompWait() {
        SampledThread* thread = this_thread;
        if (thread == nullptr) return;
        end_innermost_wait(*thread, outer_);
        thread->team.waiting = outer_state_;
    }
    GompWait(const GompWait&) = delete;
    GompWait& operator=(const GompWait&) = delete;

private:
    OpenWait outer_{};
    format::OpenMpState outer_state_ = format::OpenMpState::none;
};

/// Runs the program's code in the middle of a wait, which stops for that long.
[[gnu::noinline]] inline void run_as_work(void* data, GompBody body) {
    SampledThread* thread = this_thread;
    if (thread == nullptr || thread->team.waiting == format::OpenMpState::none) return body(data);
    OpenWait wait = thread->off_cpu.wait;
    end_innermost_wait(*thread);
    const format::OpenMpState state = std::exchange(thread->team.waiting, format::OpenMpState::none);
    body(data);
    thread = this_thread;  // The body may have forked.
    if (thread == nullptr) return;
    thread->team.waiting = state;
    thread->team.is_in_single = false;
    wait.kind = WaitKind::usual;
    if (wait.function != 0) open_wait(*thread, wait);
}

/// Calls the runtime's `function`, and counts the call as a wait. Apart, so that its callers need no frame.
[[gnu::noinline]] inline long call_as_wait(long first, long second, void* function, format::OpenMpState state) {
    const GompWait wait(function, state);
    return reinterpret_cast<long (*)(long, long)>(function)(first, second);
}

}  // namespace strobo::collector
