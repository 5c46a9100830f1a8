#include "collector/sampling/step_odds.h"

#include <algorithm>
#include <cstdlib>
#include <span>

namespace strobo::collector {

double StepOdds::evidence_of(uint16_t phase, Nanoseconds tick) const noexcept {
    constexpr int kWholeTick = 1 << 16;
    constexpr double kNewPhases = 0.4, kEachKindOfMatch = (1 - kNewPhases) / 4;
    const std::span earlier(phases_, std::min<uint64_t>(events_, kRemembered));
    if (earlier.empty()) return 1;
    double evidence = kNewPhases;
    // A pace of a millisecond has several phases in a tick, which fall together when it is folded to that length.
    for (const int folds : {1, static_cast<int>(std::clamp<Nanoseconds>(tick / kMillisecond, 1, 10))}) {
        // Waking is exact to some tens of microseconds, and watching the clock to a few.
        for (const int reach : {folds * kWholeTick / 128, folds * kWholeTick / 1024}) {
            const auto matches = std::ranges::count_if(earlier, [&](uint16_t other) {
                return std::abs(static_cast<int16_t>((phase - other) * folds)) < reach;
            });
            const double by_chance = static_cast<double>(earlier.size()) * 2 * reach / kWholeTick;
            evidence += kEachKindOfMatch * static_cast<double>(matches) / by_chance;
        }
    }
    return evidence;
}

void StepOdds::add(uint16_t phase, Nanoseconds now, Nanoseconds cpu, Nanoseconds tick) noexcept {
    constexpr double kAlarm = 1e6, kHighest = 20 * kAlarm;
    odds_ = std::min(std::max(odds_, 1.0) * evidence_of(phase, tick), kHighest);
    phases_[events_++ % kRemembered] = phase;

    // Events are taken about once a tick. Where they are that close, all the time between them is in doubt.
    const auto in_doubt = [&](Nanoseconds since_last) {
        return since_last <= 2 * tick ? std::max<Nanoseconds>(since_last, 0) : tick;
    };
    // A phase is not known to recur until it does, so about five events from before the evidence are held too.
    if (odds_ <= 1) held_ = {held_.cpu * 4 / 5, held_.wall * 4 / 5};
    held_.cpu += in_doubt(cpu - std::exchange(last_cpu_, cpu));
    held_.wall += in_doubt(now - std::exchange(last_now_, now));
    if (odds_ < kAlarm) return;
    due_ = {due_.cpu + held_.cpu, due_.wall + held_.wall};
    held_ = {};
}

}  // namespace strobo::collector
