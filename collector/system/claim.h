#pragma once

#include <atomic>

#include "collector/system/clocks.h"
#include "collector/system/confinement.h"

namespace strobo::collector {

/// Sole use of something, for code that has another way when it can't get it. Unlike a lock it is never waited for
/// without a limit, so it cannot deadlock. Signal-safe.
class Claim {
public:
    [[nodiscard]] bool try_take() noexcept { return !taken_.exchange(true, std::memory_order_acquire); }

    [[nodiscard]] bool take_within(Nanoseconds patience) noexcept {
        if (try_take()) return true;
        for (const Nanoseconds end = monotonic_now() + patience; !is_confined && monotonic_now() < end;) {
            raw_call(SYS_sched_yield);
            if (try_take()) return true;
        }
        return false;
    }

    [[nodiscard]] bool is_taken() const noexcept { return taken_.load(std::memory_order_relaxed); }
    void release() noexcept { taken_.store(false, std::memory_order_release); }

private:
    std::atomic<bool> taken_;
};

}  // namespace strobo::collector
