#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/format/schema.h"
#include "runtime/settings/settings.h"

namespace strobo::collector {

/// Works out the process's events from the environment. Called once, before any thread is sampled.
/// It opens no perf event for the defaults, since the first open on an idle system takes milliseconds.
settings::Problem plan_events(char** environment, const settings::Settings& settings) noexcept;
/// The names as the user gave them, in column order.
std::span<const std::string_view> event_names() noexcept;
/// One line on which default events are missing and why; empty if none are.
std::string_view missing_events_note() noexcept;

struct EventTotal {
    int64_t count;
    uint32_t status;  ///< format::EventStatus bits.
    uint32_t share;   ///< Millionths of the thread's CPU time that were counted.
};

struct Overflow {
    uint32_t event;
    /// 0 for events that no overflow could show and whose place is unknown. `kHere` for those that happened in the
    /// kernel since the last reading, which belong with the sample being taken.
    uintptr_t address;
    int64_t count;
    static constexpr uintptr_t kHere = 1;
};

/// One thread's counters. Zeroed memory is a closed object. Every method is signal-safe, and is called with all signals
/// blocked, on one of the collector's stacks, by the owning thread unless it says otherwise.
class ThreadCounters {
public:
    /// At the thread's start. `usage` is the thread's, and is zero for a new thread. Opens only the events that the
    /// user named; the default ones wait for `open_defaults`, which keeps thread creation cheap.
    void start(int tid, const rusage& usage) noexcept;
    /// At the thread's first sample.
    void open_defaults() noexcept;

    /// Brings the totals up to date. `cpu` is the nanoseconds that the thread has run since `start`.
    void update(const rusage& usage, uint64_t cpu) noexcept;
    /// As `update`, called by another thread while the process ends. `usage` is null if it could not be had.
    void update_from_outside(const rusage* usage, uint64_t cpu) noexcept;
    /// Leaves out of the totals the faults and context switches since the last update: they were the collector's.
    void skip_own(const rusage& usage) noexcept;
    /// Leaves out everything since the last update, overflows included: sampling was paused.
    void skip_all(const rusage& usage, uint64_t cpu) noexcept;

    /// Takes the next overflow sample, after an update. False when there is none.
    [[nodiscard]] bool next_overflow(Overflow& overflow) noexcept;
    [[nodiscard]] std::span<const EventTotal> totals() const noexcept;

    /// Leaves the object closed, and ready for another thread.
    void close() noexcept;
    /// In a forked child, which has the descriptors but not the mappings. Called for every thread's object.
    void forget_after_fork() noexcept;

private:
    EventTotal totals_[format::kMaxEvents];
    int64_t last_usage_[2];
};

}  // namespace strobo::collector
