#pragma once

#include "collector/system/clocks.h"

namespace strobo::collector {

/// Limits how often a wrapper takes a way that costs system calls: once in 2 ms, and 16 times in a burst. Signal-safe;
/// zeroed memory is valid to start.
class DetourBudget {
public:
    [[nodiscard]] bool affords(Nanoseconds now) noexcept {
        constexpr Nanoseconds kInterval = 2 * kMillisecond, kBurst = 16 * kInterval;
        if (paid_until_ > now + kBurst) return false;
        paid_until_ = (paid_until_ > now ? paid_until_ : now) + kInterval;
        return true;
    }

private:
    Nanoseconds paid_until_;
};

}  // namespace strobo::collector
