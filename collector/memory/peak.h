#pragma once
// What each site holds, and what it held when the process held the most. Signal-safe and free of locks.
//
// A new peak only raises one number. A site notices that when it next changes, and first saves what it holds. So a
// peak costs the same however many sites there are, and none is too brief to be seen.

#include "collector/memory/sampler.h"
#include "collector/memory/sites.h"
#include "runtime/safe/amount_hooks/amount_hooks.h"

namespace strobo::memory {

/// What one block or mapping adds to the figures. `site` is null if it is not in the reported sample.
struct Holding {
    Site* site;
    int64_t reported, guiding;
};

void hold(const Holding& holding) noexcept;
/// Comes before the memory is really given back.
void release(const Holding& holding) noexcept;
/// An estimate for the whole process.
int64_t bytes_held() noexcept;

/// Counts an allocation that was chosen, under the caller's stack and `function`, and holds it.
Holding count_allocation(const Choice& choice, uintptr_t function) noexcept;

/// Records how the sites' holdings at the peak have changed since the last call, and the bytes allocated by threads
/// that could not record them.
void record_peak(AmountSink& sink) noexcept;

/// In a forked child, whose first peak is what it has inherited.
void restart_peak_after_fork() noexcept;

}  // namespace strobo::memory
