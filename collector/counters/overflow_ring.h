#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/counters/reading.h"

namespace strobo::collector {

/// Some events, and the address in the program at which their counter then overflowed; 0 if that is unknown.
struct Placed {
    uintptr_t address;
    uint64_t count;
    uint32_t samples;
};

/// Reads one event's overflow records. Signal-safe; zeroed memory is a ring with nothing in it.
///
/// The kernel writes backwards and overwrites the oldest records, and each record holds the counter's value. So a
/// record's weight is exact whatever the period was, and so is the number of events whose records were overwritten.
///
/// When an event's rate falls, frequency mode drops the period under way and starts a much shorter one. The next
/// overflow is then certain to come in the quiet code, and is no sample of the busy code's last events. Those go to the
/// address of the overflow before, as the events beyond the record's own period.
class OverflowRing {
public:
    /// Asks for the records that this class reads. Set `freq` first.
    static void configure(perf_event_attr& attributes) noexcept;
    /// `size` is a power of two.
    void attach(counters::Page& page, const volatile uint64_t* data, size_t size, bool frequency_mode) noexcept;
    [[nodiscard]] bool attached() const noexcept { return page_ != nullptr; }

    /// Makes the records written since the last call the ones that `next` gives. Returns their size in bytes.
    size_t refresh() noexcept {
        if (page_ == nullptr) return 0;
        const uint64_t head = page_->data_head;
        end_ = newest_;
        return head == newest_ ? 0 : start_at(head);
    }
    /// Whether those records say that the kernel stopped the counter for a while.
    [[nodiscard]] bool throttled() const noexcept;
    /// Newest first, with neighbours at one address merged.
    [[nodiscard]] bool next(Placed& placed) noexcept {
        return (held_.value != floor_.value || carried_ != 0) && take(placed);
    }

private:
    struct Sample {
        uintptr_t address;
        uint64_t value;
        uint64_t period;  ///< 0 unless in frequency mode.
    };

    size_t start_at(uint64_t head) noexcept;
    bool take(Placed& placed) noexcept;
    /// Gives `placed` the events from `older` to `held_`, but for those that are carried over to `older`'s address.
    void step_to(const Sample& older, Placed& placed) noexcept;
    bool read_older(Sample& sample) noexcept;
    [[nodiscard]] uint64_t word_at(uint64_t position) const noexcept { return data_[(position & (size_ - 1)) / 8]; }
    /// False for a record that has been overwritten.
    [[nodiscard]] bool header_at(uint64_t position, perf_event_header& header) const noexcept;
    [[nodiscard]] bool intact(uint64_t end) const noexcept;

    counters::Page* page_;
    const volatile uint64_t* data_;
    size_t size_;
    uint64_t newest_, cursor_, end_;  // Positions, which fall as the kernel writes.
    Sample held_;                     // The newest sample that has not been given out.
    Sample floor_, ceiling_;          // The last record of the previous batch, and of this one.
    uint64_t carried_;                // Events of a dropped period, which belong at `held_`'s address.
    bool frequency_mode_;
};

}  // namespace strobo::collector
