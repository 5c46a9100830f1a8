#pragma once

#include "collector/system/clocks.h"

namespace strobo::collector {

/// Limits how often a wrapper takes a way that costs system calls: once in an interval, and some more in a burst.
/// Signal-safe; zeroed memory is valid to start.
class DetourBudget {
public:
    [[nodiscard]] bool affords(Nanoseconds now, Nanoseconds interval = 2 * kMillisecond, int burst = 16) noexcept {
        if (paid_until_ > now + burst * interval) return false;
        paid_until_ = (paid_until_ > now ? paid_until_ : now) + interval;
        return true;
    }

private:
    Nanoseconds paid_until_;
};

}  // namespace strobo::collector
