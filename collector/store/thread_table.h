#pragma once

#include "collector/store/profile_file.h"
#include "runtime/format/histogram.h"

namespace strobo::collector {

/// A histogram, and the way of its content into the profile. It starts in plain memory, which keeps thread creation
/// cheap, and moves into the live file with its first cost. It passes from an ended thread to a new one.
/// Zeroed memory is valid to call `open` on. One thread at a time may use it, as it would call `run_errand`.
class ThreadTable {
public:
    /// `memory` is zeroed, and has pages of its own.
    void open(format::LiveTable& memory, uint32_t number, size_t event_count) noexcept;

    /// Stores the current thread's row of `format::thread_words`. Costs need one first.
    void describe_thread(uint64_t* row, Nanoseconds now) noexcept;
    [[nodiscard]] bool is_open() const noexcept { return memory_ != nullptr; }
    [[nodiscard]] bool has_thread() const noexcept { return has_thread_; }

    /// False if the cost went to an existing entry, which touches no new page.
    bool add(format::Stack stack, format::EntryKey key, const format::Cost& cost, Nanoseconds now) noexcept;

    /// In an errand. Returns 0 or an errno.
    int flush(BlobWriter& writer) noexcept;
    /// The last flush is coming, so a move to the live file would be wasted.
    void stay_in_place() noexcept {
        if (place_ == Place::undecided) place_ = Place::memory;
    }
    /// The process goes on after all, and may have removed its live file.
    void find_place_again() noexcept { place_ = Place::undecided; }

    /// What was dropped for want of room, or would be lost if the process ended now.
    struct Loss {
        uint64_t samples, nanoseconds;
        int error;
    };
    [[nodiscard]] Loss loss() const noexcept;

private:
    enum class Place : uint8_t { undecided, live_file, memory };

    void move_to_live_file() noexcept;
    bool try_flush(Nanoseconds now) noexcept;

    format::LiveTable* memory_;
    uint32_t number_;
    Place place_;
    bool has_thread_;
    int error_;
    Nanoseconds flush_due_;  ///< 0 while there are no costs.
    Nanoseconds retry_due_;
    format::Histogram histogram_;
};

}  // namespace strobo::collector
