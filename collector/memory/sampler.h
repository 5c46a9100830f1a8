#pragma once
// Chooses the allocations to follow. Each thread chooses for itself. Signal-safe.
//
// There are two independent samples. The reported one has stacks. The guiding one is eight times as dense, has none,
// and tells when the process is at its peak. If one sample did both, the peak would be taken just when chance had made
// that sample too large.

#include <cstddef>
#include <cstdint>

namespace strobo::memory {

/// The bytes that a block stands for in each sample, or 0 if it is not in that one.
struct Choice {
    int64_t reported = 0, guiding = 0;
    int shift = 0;  ///< The logarithm of the interval by which it was chosen, or 0 if `reported` is exact.

    explicit operator bool() const noexcept { return (reported | guiding) != 0; }
};

/// What the thread may allocate before the sampler has to look again.
inline constinit thread_local size_t bytes_to_pass = 0;

/// True for nearly every allocation, which is then dealt with. It is false for a thread's first.
[[gnu::always_inline]] inline bool passes_unsampled(size_t bytes) noexcept {
#if defined(__x86_64__)
    // Compilers take four instructions for this one, which a loop of small allocations feels.
    bool is_used_up = false;
    asm("sub %2, %0" : "+m"(bytes_to_pass), "=@ccbe"(is_used_up) : "r"(bytes));
#else
    const bool is_used_up = bytes >= bytes_to_pass;
    bytes_to_pass -= bytes;
#endif
    if (is_used_up) [[unlikely]]
        bytes_to_pass += bytes;
    return !is_used_up;
}

/// For an allocation that did not pass.
Choice choose_block(size_t bytes) noexcept;
Choice choose_mapping(size_t bytes) noexcept;
/// Adds the cost of a stack of this depth to what the thread has spent. A thread that spends much samples less often.
void pay_for_stack(size_t frames) noexcept;

/// In a forked child, whose choices would otherwise repeat its parent's.
void reseed_sampler() noexcept;

/// Until this has been called, reading the time takes a system call. Not signal-safe.
void find_libcs_clock() noexcept;

}  // namespace strobo::memory
