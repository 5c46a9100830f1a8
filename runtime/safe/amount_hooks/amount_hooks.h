#pragma once
// How amounts reach the profile. The collector's own sources call collector/sources/amounts.h, and the libraries that
// an option loads beside it reach the same functions through these hooks. All of it is signal-safe and keeps errno.
// On a thread that is not sampled, nothing is recorded.

#include <span>
#include <string_view>

#include "runtime/safe/format/amounts.h"
#include "runtime/safe/format/histogram.h"

namespace strobo {

/// What a call's amounts are counted under.
struct CountedCall {
    /// The function that was called, which becomes the innermost frame. With 0, the amounts have no stack.
    uintptr_t function;
    format::Label label;
    format::Amount first;
};

/// Lives for one job, which runs on a stack of the collector's with all signals blocked.
class AmountSink {
public:
    /// The stack of the code that asked for the job, with `function` as its innermost frame. `room` has
    /// `Stack::kMaxFrames`. The frames stay valid for the life of the process, on any of its threads.
    virtual format::Stack walk(uintptr_t function, std::span<format::Frame> room) noexcept = 0;
    /// `samples` is 0 for an amount that is exact. A stack of just `kNoFrame` is no stack.
    virtual void add(format::Stack stack, format::Amount amount, format::Label label, uint64_t samples,
                     int64_t value) noexcept = 0;
    /// The slice of time that `add` puts amounts in.
    [[nodiscard]] virtual uint32_t slice() const noexcept = 0;

protected:
    ~AmountSink() = default;
};

/// Why a source is asked to bring the profile up to date.
enum class Occasion : uint8_t { sample, wait, thread_end, process_end };

struct AmountHooks {
    /// Says that the process measures these amounts, so that having none of them means zero. A forked child keeps it.
    void (*declare)(uint64_t amount_bits) noexcept;
    /// Adds exactly to `call.first` and the two amounts after it, under the caller's whole stack. On a stack that the
    /// thread has lately counted on, it makes no system call and takes about a nanosecond for each frame.
    void (*count)(CountedCall call, int64_t first, int64_t second, int64_t third) noexcept;
    /// Runs the job now, which takes three system calls. False if it could not be run.
    bool (*with_sink)(void (*job)(AmountSink& sink, void* argument) noexcept, void* argument) noexcept;
    /// Has `update` called at each sample of each thread, at most every 2 ms as a thread begins to wait, as a thread
    /// ends, and for each thread as the process ends. Several threads can be in it at once. `walk` gives no callers
    /// there.
    void (*keep_up_to_date)(void (*update)(AmountSink& sink, Occasion occasion) noexcept) noexcept;
    /// For the report's header: what can't be measured, and why.
    void (*add_note)(std::string_view text) noexcept;
    /// Adds to what the report says that strobo cost the calling thread.
    void (*add_cost)(int64_t nanoseconds) noexcept;
    /// As `count`, for a caller whose stack has not changed since it last counted. It is quicker, as it doesn't look at
    /// the stack. False, with nothing added, unless the thread's last count was for the same `call`.
    bool (*count_again)(CountedCall call, int64_t first, int64_t second, int64_t third) noexcept;
    /// Zeroed pages for the process's life, which stay out of the program's way: see collector/system/own_memory.h.
    void* (*map_own)(size_t bytes) noexcept;
    void (*list_as_own)(std::span<const char> memory) noexcept;
};

}  // namespace strobo

/// Null in a process that is not profiled. The first call may start the collector, so it is not signal-safe, and it
/// may allocate.
extern "C" [[gnu::visibility("default")]] const strobo::AmountHooks* strobo_amount_hooks_v1();
