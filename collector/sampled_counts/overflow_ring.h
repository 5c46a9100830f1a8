#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/safe/perf/reading.h"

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
class OverflowRing {
public:
    /// Asks for the records that this class reads.
    static void configure(perf_event_attr& attributes) noexcept;
    /// `size` is a power of two.
    void attach(perf::Page& page, const volatile uint64_t* data, size_t size) noexcept;
    [[nodiscard]] bool attached() const noexcept { return page_ != nullptr; }

    /// Call this on an empty ring when a new period begins. The next overflow then stands for that period alone, and
    /// the events of the unfinished one have no address. `dropped` are those that another counter had counted.
    void begin_period(uint64_t period, uint64_t dropped = 0) noexcept;
    /// Whether `next` has given out all that `refresh` found.
    [[nodiscard]] bool drained() const noexcept { return held_.value == floor_.value && carried_ == 0; }
    /// The counter's value in the newest record that `refresh` found.
    [[nodiscard]] uint64_t last_value() const noexcept { return ceiling_.value; }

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
    [[nodiscard]] bool next(Placed& placed) noexcept { return !drained() && take(placed); }

private:
    struct Sample {
        uintptr_t address;
        uint64_t value;
    };

    size_t start_at(uint64_t head) noexcept;
    bool take(Placed& placed) noexcept;
    /// Gives `placed` the events from `older` to `held_`.
    void step_to(const Sample& older, Placed& placed) noexcept;
    bool read_older(Sample& sample) noexcept;
    [[nodiscard]] uint64_t word_at(uint64_t position) const noexcept { return data_[(position & (size_ - 1)) / 8]; }
    /// False for a record that has been overwritten.
    [[nodiscard]] bool header_at(uint64_t position, perf_event_header& header) const noexcept;
    [[nodiscard]] bool intact(uint64_t end) const noexcept;

    perf::Page* page_;
    const volatile uint64_t* data_;
    size_t size_;
    uint64_t newest_, cursor_, end_;  // Positions, which fall as the kernel writes.
    Sample held_;                     // The newest sample that has not been given out.
    Sample floor_, ceiling_;          // The last record of the previous batch, and of this one.
    uint64_t carried_;                // Events of an unfinished period.
    uint64_t new_period_;             // Until its first overflow is given out; otherwise 0.
};

}  // namespace strobo::collector
