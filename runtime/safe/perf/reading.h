#pragma once

#include <linux/perf_event.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "runtime/safe/perf/registers.h"

namespace strobo::perf {

/// A count, and the nanoseconds for which the event has been enabled and has really had a counter.
struct Reading {
    uint64_t value = 0, enabled = 0, running = 0;
};

/// Whether one CPU's counter can have counted that many events in that time. A count that fails is a fault of the
/// hardware, the kernel or this code, and must be reported as missing.
constexpr bool count_is_possible(double count, double nanoseconds) noexcept {
    // The widest events add 255 in a cycle. The time is read at other moments than the count, and may lag by a tick.
    constexpr double kMostPerNanosecond = 2048;
    constexpr double kLagNanoseconds = 1e7;
    return count >= 0 && count <= kMostPerNanosecond * (nanoseconds + kLagNanoseconds);
}

/// Through the kernel. Any thread may call it.
std::optional<Reading> read_descriptor(int descriptor) noexcept;

using Page = const volatile perf_event_mmap_page;

struct PageReading {
    enum class State : uint8_t {
        /// The value is current. So are the times, unless they are equal: then they may lag, but together.
        live,
        /// The value is current, and so is the difference of the times, but this machine can't bring them up to date.
        live_with_old_times,
        /// No register could be read. The figures are those of the kernel's last update, and still hold if the event
        /// has had no counter since. A software event is always in this state, and its figures mean nothing.
        parked,
        /// Another thread's event that is counting now. The figures mean nothing.
        elsewhere,
    };
    Reading reading;
    State state;
};

/// The nanoseconds since the kernel updated the page, by the cycle clock.
uint64_t page_age(Page& page) noexcept;

/// The count that the page's `offset` and a register of `width` bits stand for, given an earlier count.
///
/// The offset is meant to be added to the sign-extended register. But when x86 restarts a counter without reloading it,
/// as it does to a sampled event after a tick with no events, it makes the offset from the unextended register. The sum
/// is then 2^width too low until the next reload. Counts never fall, so a fall of about that size is undone. A plain
/// difference modulo 2^width would not do: Arm's 32-bit counters can wrap several times between two readings.
constexpr uint64_t count_from_register(uint64_t offset, uint64_t bits, int width, uint64_t earlier) noexcept {
    const int unused_bits = 64 - width;
    const uint64_t sum = offset + (static_cast<int64_t>(bits << unused_bits) >> unused_bits);
    const uint64_t half_range = uint64_t{1} << (width - 1);
    const bool fell_by_range = sum - earlier > INT64_MAX && earlier - sum > half_range;
    return fell_by_range ? sum + 2 * half_range : sum;
}

/// Reads an event without a system call. `earlier` is its value at the last reading, or 0 at the first. Only the thread
/// that it counts may pass `own`.
template <auto kReadRegister = read_counter_register>
PageReading read_page(Page& page, uint64_t earlier, bool own = true) noexcept {
    using State = PageReading::State;
    // Another thread's update may be cut short by the scheduler, and must not be waited for.
    constexpr int kAttempts = 100;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
        const uint32_t sequence = page.lock;
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (!own) std::atomic_thread_fence(std::memory_order_acquire);
        Reading reading{static_cast<uint64_t>(page.offset), page.time_enabled, page.time_running};
        const uint32_t index = page.index;
        State state = index == 0 ? State::parked : State::elsewhere;
        if (own && index != 0 && page.cap_user_rdpmc) {
            reading.value = count_from_register(reading.value, kReadRegister(index - 1), page.pmc_width, earlier);
            state = reading.enabled == reading.running || page.cap_user_time ? State::live : State::live_with_old_times;
            if (state == State::live && reading.enabled != reading.running) {
                const uint64_t age = page_age(page);
                reading.enabled += age;
                reading.running += age;
            }
        }
        if (!own) std::atomic_thread_fence(std::memory_order_acquire);
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (page.lock == sequence && sequence % 2 == 0) return {reading, state};
    }
    return {{}, State::elsewhere};
}

}  // namespace strobo::perf
