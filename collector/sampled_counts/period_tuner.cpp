#include "collector/sampled_counts/period_tuner.h"

#include <algorithm>
#include <utility>

namespace strobo::collector {
namespace {

/// Some Intel CPUs refuse a period under 128.
constexpr double kShortestPeriod = 128;
constexpr double kLongestPeriod = 1e12;
constexpr int64_t kShortestSpan = 2'000'000;
constexpr int64_t kFirstWindow = 8'000'000;
/// The budget is this many times the wanted rate, and this many overflows on top for bursts.
constexpr double kBudgetFactor = 2;
constexpr double kBurstOverflows = 64;

/// One without small factors, so that no loop keeps step with it for long.
uint64_t uneven_period_near(double events) noexcept {
    constexpr uint64_t kSmallFactors = 128;
    for (auto period = static_cast<uint64_t>(std::clamp(events, kShortestPeriod, kLongestPeriod)) | 1;; period += 2) {
        uint64_t factor = 3;
        while (factor < kSmallFactors && period % factor != 0) factor += 2;
        if (factor >= kSmallFactors) return period;
    }
}

}  // namespace

void PeriodTuner::start(uint32_t overflow_rate, uint32_t sampling_rate, uint64_t seed) noexcept {
    *this = {};
    overflows_a_nanosecond_ = overflow_rate * 1e-9;
    window_length_ = kFirstWindow;
    // Made for cycles, and at first more often than wanted, so that a short thread has some overflows too.
    constexpr double kCyclesASecond = 3e9;
    const uint32_t first_rate =
        std::min({16 * std::max(sampling_rate, 1U), 8 * overflow_rate, std::max(overflow_rate, 1000U)});
    const double chance = static_cast<double>(seed * 0x9e3779b97f4a7c15 >> 54) / 1024;
    period_ = wanted_ = uneven_period_near(kCyclesASecond / first_rate * (0.75 + chance / 2));
}

double PeriodTuner::period_for(const Span& span) const noexcept {
    return static_cast<double>(span.events) / (static_cast<double>(span.nanoseconds) * overflows_a_nanosecond_);
}

void PeriodTuner::observe(int64_t events, int64_t nanoseconds) noexcept {
    if (period_ == 0) return;
    recent_ = {recent_.events + events, recent_.nanoseconds + nanoseconds};
    if (recent_.nanoseconds < kShortestSpan) return;
    const Span span = std::exchange(recent_, {});
    window_ = {window_.events + span.events, window_.nanoseconds + span.nanoseconds};
    window_peak_ = std::max(window_peak_, period_for(span));
    const double overflows = static_cast<double>(span.events) / static_cast<double>(period_);
    const double budget = kBudgetFactor * overflows_a_nanosecond_ * static_cast<double>(span.nanoseconds);
    excess_ = std::max(excess_ + overflows - budget, 0.0);
    if (excess_ > kBurstOverflows) {
        wanted_ = std::max(wanted_, uneven_period_near(period_for(span)));
    } else if (window_.nanoseconds >= window_length_) {
        end_window();
    }
}

void PeriodTuner::end_window() noexcept {
    // A change costs system calls and some events, so it must bring several times the overflows.
    constexpr uint64_t kLeastGain = 3;
    constexpr double kPeakFactor = 4;
    const uint64_t enough = uneven_period_near(std::max(period_for(window_), window_peak_ / kPeakFactor));
    if (enough * kLeastGain < period_) wanted_ = enough;
    window_length_ = 2 * window_.nanoseconds;
    window_ = {};
    window_peak_ = 0;
}

void PeriodTuner::settle(bool changed) noexcept {
    if (changed) period_ = wanted_;
    wanted_ = period_;
    excess_ = 0;
}

}  // namespace strobo::collector
