#pragma once
// The process's CPU clock also counts the threads that the collector never sees. A kill leaves no time to read it, so
// it is read once in each slice. All of it is signal-safe.

#include "collector/store/writer.h"
#include "collector/system/this_process.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {

class ProcessCpu {
public:
    /// Like the thread's own exact clock, this can end a turn on a shared CPU.
    void read_if_due(Nanoseconds now) noexcept {
        const uint32_t slice = format::Slices::at(now);
        // The writer tells its time only after each round.
        if (slice <= slice_.load(std::memory_order_relaxed) || writer_is_at_work() || slice_.exchange(slice) == slice)
            return;
        lately_ = read_clock(CLOCK_PROCESS_CPUTIME_ID) - own_process_cpu;
    }

    /// Without the collector's own part; 0 before the first reading.
    [[nodiscard]] Nanoseconds lately() const noexcept { return std::max<Nanoseconds>(lately_, 0); }
    /// In a forked child.
    void forget() noexcept { lately_ = slice_ = 0; }

private:
    std::atomic<uint32_t> slice_;
    std::atomic<Nanoseconds> lately_;
};

inline constinit ProcessCpu process_cpu{};

}  // namespace strobo::collector
