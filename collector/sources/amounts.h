#pragma once
// The source of amounts: bytes, calls and levels. AmountHooks says what the first five do. All of it is signal-safe.

#include "collector/sampling/sampled_thread.h"

namespace strobo::collector {

void declare_amounts(uint64_t amount_bits) noexcept;
void count_call(CountedCall call, int64_t first, int64_t second = 0, int64_t third = 0) noexcept;
bool count_call_again(CountedCall call, int64_t first, int64_t second, int64_t third) noexcept;
bool with_amount_sink(void (*job)(AmountSink& sink, void* argument) noexcept, void* argument) noexcept;
/// Each wait that it is called for costs three system calls, so this is for sources that an option turns on.
void keep_amounts_up_to_date(void (*update)(AmountSink& sink, Occasion occasion) noexcept) noexcept;
void add_own_cost(Nanoseconds cost) noexcept;

/// Records what the thread has counted, if that is due on this occasion, and asks the other sources to do the same.
/// The caller holds the thread's claim, and has no table borrowed.
void update_amounts(const OwnStack& context, SampledThread& thread, Occasion occasion) noexcept;
/// The same for a thread that begins to wait, as far as it can afford that. It may never wake.
void update_amounts_before_wait(SampledThread& thread, Nanoseconds now) noexcept;

}  // namespace strobo::collector
