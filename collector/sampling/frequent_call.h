#pragma once
// For calls that can block, but mostly don't and can come a million times a second. Signal-safe, and it keeps errno.

#include <cerrno>

#include "collector/sampling/wait_scope.h"

namespace strobo::collector {

enum class Timing : uint8_t {
    never,          ///< It can't block.
    if_long,        ///< It is unlikely to, and is noticed only if it outlasts a tick.
    within_budget,  ///< The same, but it is timed if the thread can afford that.
    always,
};

struct FrequentCall {
    format::Label label;  ///< For the thread's time in the call.
    Nanoseconds began;    ///< By the coarse clock. Unused with Timing::never.
    Timing timing = Timing::within_budget;
};

template <typename Call>
[[gnu::always_inline]] inline auto frequent_call(SampledThread& thread, const void* function, FrequentCall plan,
                                                 Call call) {
    // A handler's own calls clear the label, so it is set again before the wait is recorded.
    const auto set_label = [&](format::Label label) {
        std::atomic_signal_fence(std::memory_order_seq_cst);
        thread.label = label;
        std::atomic_signal_fence(std::memory_order_seq_cst);
    };
    const auto timed = [&]() __attribute__((always_inline)) {
        const WaitScope wait(function, WaitKind::io);
        const auto result = call();
        set_label(plan.label);
        return result;
    };
    const auto untimed = [&]() __attribute__((always_inline)) {
        const auto result = call();
        // A handler may have forked, or a filter been installed.
        if (plan.timing == Timing::never || this_thread != &thread || is_confined) return result;
        constexpr Nanoseconds kOverATick = 5 * kMillisecond;
        if (const Nanoseconds length = coarse_now() - plan.began; length >= kOverATick) [[unlikely]] {
            set_label(plan.label);
            record_long_call(thread, address_of(function), length);
        }
        return result;
    };
    const bool is_timed =
        plan.timing == Timing::always ||
        (plan.timing == Timing::within_budget && (every_wait_is_timed || thread.io_budget.affords_timing(plan.began)));
    if (!is_timed && plan.timing == Timing::within_budget) count_passed_call();
    if (plan.timing < Timing::within_budget) thread.cost.passed_calls += 2;
    thread.files.labelled_at = current_registers().sp;
    set_label(plan.label);
    const auto result = is_timed ? timed() : untimed();
    set_label({});
    if constexpr (std::is_integral_v<decltype(result)>) {
        if (static_cast<int>(result) == -1 && errno == EAGAIN) [[unlikely]]
            note_idle_poll();
    }
    return result;
}

/// For a call that is on no file.
template <typename Call>
[[gnu::always_inline]] inline auto frequent_call(const void* function, Call call) {
    SampledThread* thread = this_thread;
    if (thread == nullptr || is_confined) return call();
    return frequent_call(*thread, function, {{}, coarse_now()}, call);
}

template <typename Function>
const void* code_of(Function* function) noexcept {
    return reinterpret_cast<const void*>(function);
}

}  // namespace strobo::collector
