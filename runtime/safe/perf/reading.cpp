#include "runtime/safe/perf/reading.h"

#include <cstddef>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::perf {

std::optional<Reading> read_descriptor(int descriptor) noexcept {
    Reading reading;
    if (raw_call(SYS_read, descriptor, &reading, sizeof reading) <= 0) return std::nullopt;
    return reading;
}

uint64_t page_age(Page& page) noexcept {
    uint64_t ticks = read_cycle_clock();
    // cap_user_time_short, time_cycles and time_mask, which headers before Linux 5.9 lack.
    constexpr uint64_t kShortClock = 1 << 5;
    constexpr size_t kTimeCycles = offsetof(perf_event_mmap_page, size) / sizeof(uint64_t) + 1;
    if ((page.capabilities & kShortClock) != 0) {
        const auto* words = reinterpret_cast<const volatile uint64_t*>(&page);
        ticks = words[kTimeCycles] + ((ticks - words[kTimeCycles]) & words[kTimeCycles + 1]);
    }
    const uint16_t shift = page.time_shift;
    const uint64_t multiplier = page.time_mult;
    const uint64_t remainder = ticks & ((uint64_t{1} << shift) - 1);
    return page.time_offset + (ticks >> shift) * multiplier + (remainder * multiplier >> shift);
}

}  // namespace strobo::perf
