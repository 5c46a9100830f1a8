#pragma once

#include <span>

#include "collector/sampled_counts/kept_descriptor.h"
#include "collector/sampled_counts/overflow_ring.h"
#include "collector/sampled_counts/period_tuner.h"
#include "runtime/safe/perf/plan.h"
#include "runtime/safe/perf/reading.h"
#include "runtime/safe/perf/scaling.h"

namespace strobo::collector {

/// Turns an event's readings, whose times can lag when they come from its page, into stretches that end now.
class StretchMeter {
public:
    /// `ran` is the thread's CPU time since the last call. `exact` is for times that are known not to lag.
    perf::Stretch advance(const perf::PageReading& seen, uint64_t ran, bool exact) noexcept;
    [[nodiscard]] uint64_t last_value() const noexcept { return last_.value; }

private:
    perf::Reading last_;
    uint64_t page_enabled_;
};

/// One perf event of one thread. Its mapping keeps it alive, so it holds a descriptor only if it must be read through
/// the kernel. Signal-safe; zeroed memory is a closed one.
///
/// A thread's counters lie in one array, in the plan's order. That is how the members of a group find each other.
class LiveCounter {
public:
    struct Request {
        const perf::Plan::Counter& counter;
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

    /// It has no initialisers, so that an array of them costs the handler nothing.
    struct Snapshot {
        uint64_t value, enabled, running;
        perf::PageReading::State state;
        bool has_exact_times;
        bool is_valid;  ///< False once the descriptor is lost.

        [[nodiscard]] perf::PageReading seen() const noexcept { return {{value, enabled, running}, state}; }
    };
    [[nodiscard]] Snapshot read(bool own_thread) const noexcept;
    /// What was counted since the snapshot before, while the thread had `ran` nanoseconds of CPU.
    perf::Stretch advance(const Snapshot& snapshot, uint64_t ran) noexcept;
    /// Leaves out what has been counted so far. For the owning thread.
    void count_from_now() noexcept;

    OverflowRing& ring() noexcept { return ring_; }
    [[nodiscard]] const OverflowRing& ring() const noexcept { return ring_; }

    /// The kernel's frequency mode would bias the overflows, so each ring has a fixed period, which these methods
    /// adjust. 0 without a ring.
    [[nodiscard]] uint64_t fixed_period() const noexcept;
    [[nodiscard]] bool has_fixed_period() const noexcept { return fixed_period() != 0; }
    /// Takes note of how much a sample found in the ring. True if `change_period` is due.
    bool wants_new_period(size_t bytes) noexcept;
    /// Empty the ring first. Without a descriptor, this opens the event afresh in an errand. For a hardware event it
    /// sees to all of the thread's hardware events whose rings are empty, since a group can only be opened whole.
    void change_period(const Request& request) noexcept;
    /// The same for this hardware event alone, and only if its count has called for it.
    void change_hardware_period(int tid) noexcept;

    void close() noexcept;
    void forget_after_fork() noexcept;

private:
    int open_with_ring(const Request& request) noexcept;
    void attach_ring() noexcept;
    [[nodiscard]] std::span<LiveCounter> all_of_thread() noexcept;
    static void reopen_group(std::span<LiveCounter* const> members, int tid) noexcept;
    void take_over_page(perf::Page* page) noexcept;
    bool map(int descriptor, size_t data_size) noexcept;
    void unmap() noexcept;

    perf::Page* page_;
    size_t mapped_size_;
    KeptDescriptor descriptor_;
    StretchMeter meter_;
    OverflowRing ring_;
    PeriodTuner tuner_;                         // For a hardware event.
    uint8_t index_;                             // In the plan.
    uint8_t step_, wanted_step_, lowest_step_;  // For page faults: among the fixed periods, from 1.
    uint8_t quiet_samples_;
};

}  // namespace strobo::collector
