#pragma once
// The source for a job that hangs. All of it is signal-safe, for the owning thread, on any stack.

#include "collector/sampling/sampled_thread.h"

namespace strobo::collector {

/// Puts the wait that the thread is about to begin, with its stack, where a kill can't lose it.
void post_wait(SampledThread& thread, const OpenWait& wait) noexcept;

/// In the forked child of a process that had threads. It has to record each module again.
void forget_lent_modules() noexcept;

/// The wait is over.
inline void withdraw_wait(SampledThread& thread) noexcept {
    if (std::exchange(thread.posting.is_posted, false))
        thread.posting.board->close(thread.home_table % format::WaitBoard::kRows);
}

}  // namespace strobo::collector
