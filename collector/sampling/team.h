#pragma once
// A thread's part in OpenMP. All of it is signal-safe.

#include <atomic>

#include "collector/system/architecture.h"
#include "collector/system/clocks.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {

/// Where a parallel region was opened. The opener keeps it, and reuses it for its next region but one.
struct Opening {
    static constexpr size_t kMaxFrames = 140;
    std::atomic<uint32_t> generation;
    std::atomic<Nanoseconds> closed_at;  ///< 0 while the region is open.
    uint16_t program_region;
    bool whole;
    size_t frame_count;
    format::Frame frames[kMaxFrames];
};

/// A worker's tie to a region.
struct Membership {
    const Opening* opening;
    uint32_t generation;

    static Membership in(const Opening* opening) noexcept {
        return {opening, opening != nullptr ? opening->generation.load(std::memory_order_relaxed) : 0};
    }
    [[nodiscard]] bool is_valid() const noexcept {
        return opening != nullptr && opening->generation.load(std::memory_order_acquire) == generation;
    }
    [[nodiscard]] bool is_open() const noexcept {
        return is_valid() && opening->closed_at.load(std::memory_order_relaxed) == 0;
    }
};

struct Team {
    static constexpr size_t kMaxNesting = 3;

    /// First, so that the rest shares a page with what follows it in a thread's state.
    Opening openings[kMaxNesting][2];
    uint32_t number_plus_one;
    /// No runtime tells of a worker's idleness: `barrier` turns into that when its region closes.
    format::OpenMpState waiting;
    Nanoseconds told_of_wait_at;  ///< By the coarse clock: when OMPT last set `waiting`.
    bool is_in_single;            ///< As format::kInSingle has it.
    Membership membership;
    size_t depth;  ///< Regions that this thread has opened and not closed.
    uint32_t opened[kMaxNesting];

    /// The calling thread, a worker, starts on its share of a region.
    void join(Membership region, uint32_t number) noexcept;

    [[nodiscard]] bool is_idle() const noexcept {
        return waiting == format::OpenMpState::barrier && membership.opening != nullptr && !membership.is_open();
    }
};

/// On the thread that opens it, at `registers`. Null if the workers' stacks can't be continued.
const Opening* open_parallel_region(const Registers& registers) noexcept;
void close_parallel_region() noexcept;

}  // namespace strobo::collector
