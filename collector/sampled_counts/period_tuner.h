#pragma once

#include <cstdint>

namespace strobo::collector {

/// Chooses the period of one hardware event's overflows. Signal-safe; zeroed memory has no period.
///
/// Overflows are a fair sample only while the period is the same for all code. The kernel's frequency mode follows the
/// last few milliseconds, so what a function gets depends on the one before it. Here the period rises only when the
/// overflows exceed their budget, and falls only at the ends of windows that double in length. A run therefore has a
/// few long stretches with one period each, and a change leaves at most one period's events without a place.
class PeriodTuner {
public:
    /// The rates are in Hz. `seed` keeps threads that do the same work from overflowing at the same places.
    void start(uint32_t overflow_rate, uint32_t sampling_rate, uint64_t seed) noexcept;
    /// Takes note of the events of some nanoseconds in which the event had a counter.
    void observe(int64_t events, int64_t nanoseconds) noexcept;

    [[nodiscard]] uint64_t period() const noexcept { return period_; }
    [[nodiscard]] uint64_t wanted() const noexcept { return wanted_; }
    [[nodiscard]] bool wants_change() const noexcept { return wanted_ != period_; }
    /// After an attempt to set the wanted period.
    void settle(bool changed) noexcept;

private:
    struct Span {
        int64_t events, nanoseconds;
    };

    /// The period at which those events would have had the wanted rate of overflows.
    [[nodiscard]] double period_for(const Span& span) const noexcept;
    void end_window() noexcept;

    uint64_t period_, wanted_;
    double overflows_a_nanosecond_;
    double excess_;  // Overflows beyond the budget.
    Span recent_, window_;
    double window_peak_;  // The longest period that a part of the window called for.
    int64_t window_length_;
};

}  // namespace strobo::collector
