#pragma once
// Time off the CPU is found by timing blocking calls, never by signalling a sleeper. All of it is signal-safe, keeps
// errno, and needs little stack.

#include "collector/sampling/sampled_thread.h"

namespace strobo::collector {

/// With --clock wall. Otherwise calls that come too often are timed only within a budget.
inline constinit bool every_wait_is_timed = false;

/// Makes `wait` the thread's innermost one.
void open_wait(SampledThread& thread, OpenWait& wait) noexcept;
/// Records it, and makes `outer` the innermost again.
void close_wait(SampledThread& thread, const OpenWait& wait, const OpenWait& outer) noexcept;

/// Records a call of `function` that was not timed, and has taken `length` by the coarse clock.
void record_long_call(SampledThread& thread, uintptr_t function, Nanoseconds length) noexcept;

/// For a wrapper whose call is not timed, but can make the thread miss its timer.
void check_own_timer() noexcept;

/// For a reading of the monotonic clock after which the thread's PaceWatch asks for that.
void look_closer_at_pace(SampledThread& thread, Nanoseconds now) noexcept;
/// For a call that has found nothing to wait for. A loop of those can keep step with the tick, as one that reads the
/// time can.
void note_idle_poll() noexcept;

/// For a wrapper that only passes a call on. The call may sleep, so now and then the timer is checked.
inline void count_passed_call() noexcept {
    constexpr uint64_t kCallsBetweenChecks = 32;
    if (this_thread != nullptr && ++this_thread->cost.passed_calls % kCallsBetweenChecks == 0) check_own_timer();
}

/// Surrounds a call of `function`.
class WaitScope {
public:
    template <typename Function>
    [[gnu::always_inline]] explicit WaitScope(Function* function, WaitKind kind = WaitKind::usual) noexcept
        : thread_(this_thread) {
        if (thread_ == nullptr) return;
        outer_ = thread_->off_cpu.wait;
        wait_ = {reinterpret_cast<uintptr_t>(function), current_registers()};
        wait_.kind = kind;
        open_wait(*thread_, wait_);
    }
    ~WaitScope() {
        if (thread_ != nullptr) close_wait(*thread_, wait_, outer_);
    }
    WaitScope(const WaitScope&) = delete;
    WaitScope& operator=(const WaitScope&) = delete;

private:
    SampledThread* thread_;
    OpenWait wait_, outer_;
};

}  // namespace strobo::collector
