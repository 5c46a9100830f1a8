#include "collector/sampled_counts/overflow_ring.h"

#include <asm/perf_regs.h>

#include <bit>
#include <utility>

namespace strobo::collector {

void OverflowRing::configure(perf_event_attr& attributes) noexcept {
#if defined(__x86_64__)
    constexpr int kProgramCounter = PERF_REG_X86_IP;
#else
    constexpr int kProgramCounter = PERF_REG_ARM64_PC;
#endif
    // Not PERF_SAMPLE_IP, which is the kernel's when the interrupt comes late or the event counts in kernel mode.
    // Not PERF_SAMPLE_PERIOD, which would make a software event record every single occurrence.
    attributes.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER;
    attributes.sample_regs_user = uint64_t{1} << kProgramCounter;
    attributes.write_backward = 1;
}

void OverflowRing::attach(perf::Page& page, const volatile uint64_t* data, size_t size) noexcept {
    *this = {};
    page_ = &page;
    data_ = data;
    size_ = size;
}

void OverflowRing::begin_period(uint64_t period, uint64_t dropped) noexcept {
    held_ = floor_ = ceiling_ = {0, ceiling_.value - dropped};
    new_period_ = period;
}

bool OverflowRing::intact(uint64_t end) const noexcept {
    std::atomic_thread_fence(std::memory_order_acquire);
    return end - page_->data_head <= size_;
}

bool OverflowRing::header_at(uint64_t position, perf_event_header& header) const noexcept {
    header = std::bit_cast<perf_event_header>(word_at(position));
    return header.size >= sizeof header && header.size <= end_ - position && intact(position + header.size);
}

bool OverflowRing::read_older(Sample& sample) noexcept {
    for (perf_event_header header{}; cursor_ != end_ && header_at(cursor_, header);) {
        // The value comes first. The last word is the register, or 0 where the kernel had none.
        sample = {word_at(cursor_ + header.size - 8), word_at(cursor_ + 8)};
        if (!intact(cursor_ + header.size)) break;
        cursor_ += header.size;
        if (header.type == PERF_RECORD_SAMPLE) return true;
    }
    return false;
}

size_t OverflowRing::start_at(uint64_t head) noexcept {
    std::atomic_thread_fence(std::memory_order_acquire);
    cursor_ = newest_ = head;
    floor_ = ceiling_;
    carried_ = 0;
    if (!read_older(held_)) held_ = floor_;
    ceiling_ = held_;
    return end_ - head;
}

bool OverflowRing::throttled() const noexcept {
    perf_event_header header{};
    for (uint64_t at = newest_; at != end_ && header_at(at, header); at += header.size) {
        if (header.type == PERF_RECORD_THROTTLE || header.type == PERF_RECORD_UNTHROTTLE) return true;
    }
    return false;
}

void OverflowRing::step_to(const Sample& older, Placed& placed) noexcept {
    placed.count += held_.value - older.value;
    ++placed.samples;
    held_ = older;
}

bool OverflowRing::take(Placed& placed) noexcept {
    placed = {held_.address, std::exchange(carried_, 0), 0};
    if (held_.value == floor_.value) return true;
    for (Sample older{}; held_.address == placed.address && read_older(older);) step_to(older, placed);
    if (held_.address != placed.address) return true;
    // The oldest record stands for everything since the previous batch, unless others between were overwritten.
    if (cursor_ == end_) {
        const uint64_t events = held_.value - floor_.value;
        if (new_period_ != 0 && events > new_period_) carried_ = events - new_period_;
        new_period_ = 0;
        step_to(floor_, placed);
        placed.count -= carried_;
    } else if (placed.count == 0) {
        placed = {0, held_.value - floor_.value, 0};
        held_ = floor_;
        new_period_ = 0;
    }
    return true;
}

}  // namespace strobo::collector
