#pragma once

#include <csignal>
#include <string_view>

#include "collector/system/clocks.h"

namespace strobo::collector {

/// Chooses the clocks for a rate, once, and says in words what they are.
std::string_view plan_clocks(uint32_t rate) noexcept;
/// Signal-safe.
bool is_from_sample_clock(const siginfo_t& info) noexcept;

/// What signals one thread, and how much CPU time each signal stands for. docs/collector.md has the reasoning.
/// Zeroed memory is a stopped clock. Signal-safe, for the owning thread, called as `run_errand` is.
class SampleClock {
public:
    /// `cpu` is how long the thread has run.
    void start(int tid, Nanoseconds cpu) noexcept;
    void stop() noexcept;

    /// The CPU time that a sample taken on this signal stands for; 0 if none should be taken.
    Nanoseconds weigh(const siginfo_t& info, Nanoseconds cpu) noexcept;
    /// Passes the weight of the signals before `cpu` on to the first one after.
    void rest_until(Nanoseconds cpu) noexcept { resting_until_ = cpu; }

    /// format::ThreadFlag bits.
    [[nodiscard]] uint32_t flags() const noexcept { return flags_; }

private:
    bool start_timer() noexcept;
    void arm_timer(Nanoseconds first) const noexcept;
    void start_task_clock(Nanoseconds cpu) noexcept;
    Nanoseconds weigh_timer(Nanoseconds cpu) noexcept;
    Nanoseconds weigh_task_clock(Nanoseconds cpu) noexcept;
    [[nodiscard]] Nanoseconds system_ticks() const noexcept;

    int tid_;
    int timer_;
    bool has_timer_;
    bool has_sampled_;
    uint32_t flags_;
    void* task_clock_;  ///< The mapping that keeps the event alive.
    Nanoseconds first_due_;
    Nanoseconds weighed_;
    Nanoseconds last_task_signal_;
    Nanoseconds last_system_ticks_;
    Nanoseconds resting_until_;
    Nanoseconds carried_;
};

}  // namespace strobo::collector
