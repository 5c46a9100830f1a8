#pragma once
// All of it is signal-safe.

#include <sys/resource.h>

#include <cstdint>
#include <ctime>

#include "collector/system/libc.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {

using Nanoseconds = int64_t;
constexpr Nanoseconds kMicrosecond = 1000;
constexpr Nanoseconds kMillisecond = 1000 * kMicrosecond;
constexpr Nanoseconds kSecond = 1000 * kMillisecond;

constexpr Nanoseconds nanoseconds_of(const timespec& time) noexcept { return time.tv_sec * kSecond + time.tv_nsec; }
constexpr timespec timespec_of(Nanoseconds time) noexcept { return {time / kSecond, time % kSecond}; }

/// Negative if the clock is not there, as for a thread of another process.
inline Nanoseconds read_clock(clockid_t clock) noexcept {
    timespec time{};
    return raw_call(SYS_clock_gettime, clock, &time) == 0 ? nanoseconds_of(time) : -1;
}

/// Takes no system call, once the program has started.
inline Nanoseconds monotonic_now() noexcept {
    if (!libc_clock_works.load(std::memory_order_acquire)) [[unlikely]]
        return read_clock(CLOCK_MONOTONIC);
    timespec time{};
    libc.clock_gettime(CLOCK_MONOTONIC, &time);
    return nanoseconds_of(time);
}

/// As of the kernel's last tick, and several times as quick to read.
inline Nanoseconds coarse_now() noexcept {
    timespec time{};
    if (libc_clock_works.load(std::memory_order_acquire)) libc.clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return nanoseconds_of(time);
}

/// The first two advance a tick at a time, by what the tick interrupted.
enum class CpuClock : uint8_t { ticks = 0, user_ticks = 1, exact = 2 };

/// The kernel's encoding of a thread's clocks. Thread 0 is the caller.
constexpr clockid_t thread_clock(int tid, CpuClock kind = CpuClock::exact) noexcept {
    constexpr unsigned kPerThread = 4;
    return static_cast<clockid_t>(~static_cast<unsigned>(tid) << 3 | kPerThread | static_cast<unsigned>(kind));
}

constexpr int thread_of_clock(clockid_t clock) noexcept { return ~(clock >> 3); }

inline void sleep_for(Nanoseconds time) noexcept {
    const timespec length = timespec_of(time);
    raw_call(SYS_nanosleep, &length, nullptr);
}

/// The CPU time as of the scheduler's last look at the thread, which at a tick is now.
inline Nanoseconds cpu_time_in(const rusage& usage) noexcept {
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * kSecond +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * kMicrosecond;
}

inline rusage own_usage() noexcept {
    rusage usage{};
    raw_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    return usage;
}

inline Nanoseconds kernel_tick() noexcept {
    timespec tick{};
    raw_call(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    return nanoseconds_of(tick);
}

}  // namespace strobo::collector
