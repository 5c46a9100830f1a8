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
        if (coarse_now != tick_) {
            tick_ = coarse_now;
            was_used_up_ = timed_ == kTimedInATick;
            ticks_used_up_ += was_used_up_ ? 1 : 0;
            timed_ = 0;
        }
        return timed_ < kTimedInATick && ++timed_ > 0;
    }

    /// Whether the calls came too often to be timed in the last tick that had any.
    [[nodiscard]] bool was_used_up() const noexcept { return was_used_up_; }
    [[nodiscard]] int64_t ticks_used_up() const noexcept { return ticks_used_up_; }

private:
    static constexpr int kTimedInATick = 32;

    Nanoseconds tick_;
    int64_t ticks_used_up_;
    int timed_;
    bool was_used_up_;
};

}  // namespace strobo::collector
