#pragma once

#include <cstdint>
#include <utility>

#include "collector/system/clocks.h"

namespace strobo::collector {

/// Weighs each wake or change of phase as evidence that the thread keeps step with the tick. It needs only 4 to 10 of
/// them, however far apart, so it sees stretches that are too brief or too slow for PaceWatch to drop their samples.
/// Chance passes it less than once in a million events. Signal-safe; zeroed memory is valid to start.
class StepOdds {
public:
    /// How much time the tick may have given to the wrong phase: a tick at most for each event.
    struct Doubt {
        Nanoseconds cpu, wall;
    };

    /// `phase` is in 65,536ths of a tick.
    void add(uint16_t phase, Nanoseconds now, Nanoseconds cpu, Nanoseconds tick) noexcept;

    [[nodiscard]] Doubt doubt() const noexcept { return due_; }
    Doubt take_doubt() noexcept { return std::exchange(due_, {}); }

private:
    static constexpr uint32_t kRemembered = 12;

    /// How much likelier the phase is in a loop that repeats the earlier ones than by chance. By chance it averages 1.
    [[nodiscard]] double evidence_of(uint16_t phase, Nanoseconds tick) const noexcept;

    double odds_;
    Doubt held_;  ///< Of the events that have raised the odds so far, and of a few before them.
    Doubt due_;
    Nanoseconds last_now_, last_cpu_;
    uint64_t events_;
    uint16_t phases_[kRemembered];
};

}  // namespace strobo::collector
