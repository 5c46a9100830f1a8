#pragma once

#include "collector/system/clocks.h"

namespace strobo::collector {

/// Reads and writes can come a million times a second, and timing one takes as long as a short one does. But calls that
/// block for any length of time can't be many, so only the first few in each tick are timed. Signal-safe; zeroed memory
/// is valid to start.
class IoBudget {
public:
    /// `coarse_now` advances once a tick.
    [[nodiscard]] bool affords_timing(Nanoseconds coarse_now) noexcept {
        constexpr int kTimedInATick = 32;
        if (coarse_now != tick_) {
            tick_ = coarse_now;
            timed_ = 0;
        }
        return timed_ < kTimedInATick && ++timed_ > 0;
    }

private:
    Nanoseconds tick_;
    int timed_;
};

}  // namespace strobo::collector
