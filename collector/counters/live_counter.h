#pragma once

#include <optional>

#include "collector/counters/kept_descriptor.h"
#include "collector/counters/overflow_ring.h"
#include "collector/counters/scaled_count.h"
#include "runtime/counters/plan.h"

namespace strobo::collector {

/// Turns an event's readings, whose times can lag when they come from its page, into stretches that end now.
class StretchMeter {
public:
    /// `ran` is the thread's CPU time since the last call. `exact` is for times that are known not to lag.
    Stretch advance(const counters::PageReading& seen, uint64_t ran, bool exact) noexcept;
    [[nodiscard]] uint64_t last_value() const noexcept { return last_.value; }

private:
    counters::Reading last_;
    uint64_t page_enabled_;
};

/// One perf event of one thread. Its mapping keeps it alive, so it holds a descriptor only if it must be read through
/// the kernel. Signal-safe; zeroed memory is a closed one.
class LiveCounter {
public:
    struct Request {
        const counters::Plan::Counter& counter;
        int tid;
        int group;            ///< The leader's descriptor, or -1.
        bool only_overflows;  ///< Its count is never read.
    };

    /// Opens the event and maps what locked memory allows. Returns the descriptor, for the caller to close or to pass
    /// to `keep`, or -errno.
    int open(const Request& request) noexcept;
    /// Whether the mapping alone is enough to read the count.
    [[nodiscard]] bool readable_by_page() const noexcept { return page_ != nullptr && page_->cap_user_rdpmc; }
    [[nodiscard]] bool mapped() const noexcept { return page_ != nullptr; }
    /// Closes the counter if there is no room for the descriptor.
    void keep(int descriptor) noexcept;
    [[nodiscard]] int descriptor() const noexcept { return descriptor_.checked(); }
    [[nodiscard]] bool is_open() const noexcept { return mapped() || descriptor_.kept(); }

    /// Since the last call, in which the thread had `ran` nanoseconds of CPU. Missing once the descriptor is lost.
    std::optional<Stretch> read(uint64_t ran, bool own_thread) noexcept;

    OverflowRing& ring() noexcept { return ring_; }
    [[nodiscard]] const OverflowRing& ring() const noexcept { return ring_; }

    /// The kernel adjusts the period of a hardware event. For page faults it does that badly, so they have a fixed
    /// one, which these methods adjust. 0 for the others.
    [[nodiscard]] uint64_t fixed_period() const noexcept;
    [[nodiscard]] bool has_fixed_period() const noexcept { return step_ != 0; }
    /// Takes note of how much a sample found in the ring. True if the period should change.
    bool wants_new_period(size_t bytes) noexcept;
    /// Empty the ring first. Without a descriptor, this opens the event afresh in an errand.
    void change_period(const Request& request) noexcept;

    void close() noexcept;
    void forget_after_fork() noexcept;

private:
    int open_with_ring(const Request& request) noexcept;
    bool map(int descriptor, size_t data_size) noexcept;
    void unmap() noexcept;

    counters::Page* page_;
    size_t mapped_size_;
    KeptDescriptor descriptor_;
    StretchMeter meter_;
    OverflowRing ring_;
    uint8_t step_, wanted_step_, lowest_step_;  // Among the fixed periods, from 1.
    uint8_t quiet_samples_;
};

}  // namespace strobo::collector
