#pragma once

#include "collector/store/writer.h"
#include "collector/system/errand.h"
#include "collector/system/this_process.h"

namespace strobo::collector {

/// While it lives, the process has no writer thread, and the errands that were under way have ended. Signal-safe.
class OwnThreadsAway {
public:
    OwnThreadsAway() noexcept {
        for (int i = 0; i < 1000 && errands_under_way > 0; ++i) sleep_for(100 * kMicrosecond);
    }
    /// Whether the caller also has the writer's role.
    [[nodiscard]] bool may_write() const noexcept { return static_cast<bool>(hold_); }

private:
    WriterHold hold_;
};

/// Calls `start`, which makes a thread or a process. If `lacked_a_place` holds of its result, a thread of ours may have
/// had the last one, so it is tried again without them.
template <typename Start, typename LackedPlace>
auto start_task(Start start, LackedPlace lacked_a_place) {
    const auto result = start();
    if (!lacked_a_place(result) || !this_process.is_recording()) return result;
    const OwnThreadsAway away;
    return start();
}

}  // namespace strobo::collector
