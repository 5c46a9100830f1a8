#pragma once

#include <algorithm>
#include <utility>

#include "collector/system/clocks.h"

namespace strobo::collector {

/// On a shared CPU a thread's turns start and end on the tick, so the tick sees the end of each turn and never its
/// start. That is unfair to a thread that starts a turn with the work that others have left it, and then spins. This
/// says whether the turns are short enough for that to matter. Signal-safe; zeroed memory is valid to start.
class TurnWatch {
public:
    /// `cpu` and `preemptions` are the thread's totals.
    [[nodiscard]] bool finds_short_turns(Nanoseconds cpu, long preemptions, Nanoseconds tick) noexcept {
        // A turn misplaces half a tick on average. A few short ones happen on an idle machine too.
        constexpr long kTicksInALongTurn = 8, kTurnsByChance = 5;
        const Nanoseconds long_turn = kTicksInALongTurn * tick;
        const long turns = preemptions - std::exchange(preemptions_, preemptions);
        const Nanoseconds used = cpu - std::exchange(cpu_, cpu);
        if (!std::exchange(has_looked_, true)) return false;
        const Nanoseconds enough = kTurnsByChance * long_turn;
        shortfall_ = std::clamp<Nanoseconds>(shortfall_ + turns * long_turn - used, 0, enough);
        const bool are_short = shortfall_ == enough;
        unnoticed_for_ = shortfall_ == 0 || were_short_ ? 0 : std::min(unnoticed_for_ + used, enough);
        were_short_ = are_short;
        return are_short;
    }
    [[nodiscard]] long preemptions() const noexcept { return preemptions_; }
    /// When they have just been found short: for how long they already were.
    [[nodiscard]] Nanoseconds unnoticed_for() const noexcept { return unnoticed_for_; }

private:
    bool has_looked_, were_short_;
    long preemptions_;
    Nanoseconds cpu_, unnoticed_for_;
    Nanoseconds shortfall_;  ///< Of the last turns, against long ones.
};

}  // namespace strobo::collector
