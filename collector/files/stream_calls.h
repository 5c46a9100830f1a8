#pragma once
// What wrappers do around a call on a FILE. They take the locks that the call itself takes and no others, and they keep
// errno.

#include <pthread.h>

#include "collector/files/stream_buffer.h"
#include "collector/system/this_process.h"

namespace strobo::collector {

/// Empty until the collector has started.
inline constinit AddressRange code_of_libc{};
/// Set once a call on a stream has gone to another library's function. No stream's figures are whole from then on.
inline constinit std::atomic<bool> streams_are_interposed{false};

/// Not signal-safe.
void find_code_of_libc() noexcept;

/// Null if the call is only to be passed on. A function of libc's name in another library can take other arguments, so
/// `stream` is not touched then.
inline SampledThread* thread_that_watches(const void* function, const FILE* stream) noexcept {
    SampledThread* thread = thread_that_counts();
    if (thread == nullptr) return nullptr;
    if (code_of_libc.holds(address_of(function))) [[likely]]
        return has_descriptor(stream) ? thread : nullptr;
    if (!streams_are_interposed.load(std::memory_order_relaxed)) streams_are_interposed = true;
    return nullptr;
}

/// Holds one of libc's recursive locks, and lets it go even if the thread is cancelled or a handler jumps out.
class HeldLock {
public:
    HeldLock() noexcept = default;
    ~HeldLock() {
        if (is_held_) release();
    }
    HeldLock(const HeldLock&) = delete;
    HeldLock& operator=(const HeldLock&) = delete;

    /// The wait for it counts as one in `function`.
    void take(FILE& stream, const void* function) noexcept;
    void take_list_of_streams() noexcept;

private:
    void release() noexcept;

    bool is_held_ = false;
    _pthread_cleanup_buffer cleanup_;
};

enum class Locking : uint8_t { by_libc, by_caller };

inline bool needs_lock(const FILE& stream, Locking locking) noexcept {
    return locking == Locking::by_libc && program_has_threads.load(std::memory_order_relaxed) &&
           (stream._flags & StreamBuffer::kCallerLocks) == 0;
}

void count_stream_transfers(SampledThread& thread, const void* function, format::Label label,
                            const StreamTransfers& transfers) noexcept;

/// A call with the stream's lock held, so that no other thread moves the buffer between the two looks at it.
/// `timing_for(before)` says how likely it is to block, and `account(before, after, result)` gives its transfers.
template <typename TimingFor, typename Call, typename Account>
[[gnu::always_inline]] inline auto watch_stream(SampledThread& thread, const void* function, FILE& stream,
                                                Locking locking, TimingFor timing_for, Call call, Account account) {
    HeldLock lock;
    if (needs_lock(stream, locking)) lock.take(stream, function);
    const StreamBuffer before(stream);
    const Timing timing = timing_for(before);
    const Nanoseconds now = timing == Timing::never ? 0 : coarse_now();
    // Most calls stay in the buffer, and are not worth a check of the descriptor.
    const bool may_block = timing >= Timing::within_budget;
    const format::Label label = label_of_descriptor(stream._fileno, may_block ? now : 0);
    const auto result = frequent_call(thread, function, {label, now, timing}, call);
    if (timing == Timing::never || is_wide(stream)) return result;
    const StreamTransfers transfers = account(before, StreamBuffer(stream), result);
    if (transfers.in.calls + transfers.out.calls > 0)
        count_stream_transfers(thread, function, may_block ? label : label_of_descriptor(stream._fileno, now),
                               transfers);
    return result;
}

/// For a call that uses an unknown amount of the `left` bytes that the buffer can still serve.
constexpr Timing timing_with(int64_t left) noexcept {
    constexpr int64_t kUsualLine = 128;
    return left < kUsualLine ? Timing::within_budget : Timing::if_long;
}

/// What closing the stream will write, or that its figures are unknown, if no wrapper could follow it.
StreamTransfers transfers_of_closing(const FILE& stream) noexcept;

/// Calls `visit` with each open stream that has a descriptor.
void for_each_stream(void (*visit)(FILE& stream, void* argument), void* argument);

/// From the last handler of `exit`, which goes on to flush every stream.
void count_flush_at_exit() noexcept;

}  // namespace strobo::collector
