#pragma once

#include <linux/perf_event.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "runtime/counters/registers.h"

namespace strobo::counters {

/// A count, and the nanoseconds for which the event has been enabled and has really had a counter.
struct Reading {
    uint64_t value = 0, enabled = 0, running = 0;
};

/// The count between two readings, scaled up if the event was multiplexed. Missing if it never had a counter.
inline std::optional<double> scaled_delta(const Reading& before, const Reading& after) noexcept {
    const auto count = static_cast<double>(static_cast<int64_t>(after.value - before.value));
    const auto enabled = static_cast<int64_t>(after.enabled - before.enabled);
    const auto running = static_cast<int64_t>(after.running - before.running);
    if (running >= enabled) return count;
    if (running <= 0) return std::nullopt;
    return count * static_cast<double>(enabled) / static_cast<double>(running);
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

/// Reads an event without a system call. Only the thread that it counts may pass `own`.
inline PageReading read_page(Page& page, bool own = true) noexcept {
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
            const int unused_bits = 64 - page.pmc_width;
            reading.value += static_cast<int64_t>(read_counter_register(index - 1) << unused_bits) >> unused_bits;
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

}  // namespace strobo::counters
