#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "collector/sampled_counts/kernel_counts.h"
#include "collector/sampled_counts/live_counter.h"
#include "runtime/safe/format/schema.h"
#include "runtime/safe/settings/settings.h"

namespace strobo::collector {

/// Works out the process's events from the environment. Called once, before any thread is sampled.
/// It opens no perf event for the defaults, since the first open on an idle system takes milliseconds.
settings::Problem plan_events(char** environment, const settings::Settings& settings) noexcept;
/// The names as the user gave them, in column order.
std::span<const std::string_view> event_names() noexcept;
/// One line on which default events are missing and why; empty if none are.
std::string_view missing_events_note() noexcept;
/// One line if some thread could not open an event; otherwise empty. Signal-safe, and for the end of the process.
std::string_view refused_events_note() noexcept;

/// In a forked child, which has the descriptors of every thread's events, but not their mappings.
void forget_counters_after_fork() noexcept;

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
    uint32_t samples;  ///< The overflows that it stands for. Those in a row at one address come as one.
    static constexpr uintptr_t kHere = 1;
};

/// One thread's counters. Zeroed memory is a closed object. Every method is signal-safe, and is called with all signals
/// blocked, on one of the collector's stacks, by the owning thread unless it says otherwise.
class ThreadCounters {
public:
    /// At the thread's start. `usage` is the thread's, and is zero for a new thread. Opens only the events that the
    /// user named; the default ones wait for `open_defaults`, which keeps thread creation cheap.
    void start(int tid, const rusage& usage) noexcept;
    /// Call these two right after an update, and take the overflows before `close_counters`. The default events are
    /// open only while the thread can afford them, and their totals are estimated for the rest of its time.
    void open_defaults() noexcept;
    void close_counters() noexcept;
    /// Call this once the counters are open. Their times are estimated from the thread's CPU time, and the part of that
    /// from before they opened must not count.
    void count_from(uint64_t cpu) noexcept { cpu_ = cpu; }
    [[nodiscard]] bool is_open() const noexcept { return opened_; }

    /// Brings the totals up to date. `cpu` is the nanoseconds that the thread has run since `start`.
    void update(const rusage& usage, uint64_t cpu) noexcept;
    /// The first half of `update`, for any thread to call while the process ends. Not in an errand: it reads the perf
    /// events, and needs the program's descriptor table for that.
    void read_before_end(uint64_t cpu, bool own_thread) noexcept;
    /// The second half, which an errand may call. `usage` is null if it could not be had.
    void update_from_outside(const rusage* usage, uint64_t cpu) noexcept;
    /// Leaves out everything since the last update, overflows included: it was the collector's, or sampling was paused.
    void skip_all(const rusage& usage, uint64_t cpu) noexcept;

    /// Takes the next overflow sample, after an update. False when there is none.
    [[nodiscard]] bool next_overflow(Overflow& overflow) noexcept;
    [[nodiscard]] std::span<const EventTotal> totals() const noexcept;
    /// Whether any event has been without a counter for a while.
    [[nodiscard]] bool take_turns() const noexcept;

    /// Leaves the object closed, and ready for another thread.
    void close() noexcept;

    /// The kernel's counts that sources/overflows.cpp has already recorded as format::kCountAtEnd.
    KernelCounts recorded_at_end;

private:
    /// The thread's state of one of the plan's sources.
    struct Source {
        perf::ScaledCount count;
        int64_t last_usage;
        int64_t unplaced;     ///< Faults that no overflow has shown yet.
        int64_t before_ring;  ///< Faults from before the ring was open.
        bool lost;
        bool retune;
        bool overflows;  ///< All of its counters have rings.
    };

    /// By counter. There is no valid one for a counter that is closed or lost, or that only shows overflows.
    using Snapshots = std::span<LiveCounter::Snapshot>;

    void open_counters() noexcept;
    void open_without_descriptors() noexcept;
    void open_with_descriptors() noexcept;
    [[nodiscard]] LiveCounter::Request request_for(size_t counter, int group) const noexcept;
    [[nodiscard]] std::span<LiveCounter> counters_of(size_t source) noexcept;

    void read_all(Snapshots snapshots, bool own_thread) const noexcept;
    void refresh_rings(size_t source) noexcept;
    void advance_all_counters(uint64_t cpu) noexcept;
    void advance_all_usage(const rusage* usage, uint64_t cpu) noexcept;
    [[nodiscard]] uint64_t since_update(uint64_t cpu) const noexcept { return cpu > cpu_ ? cpu - cpu_ : 0; }
    void advance_usage(size_t source, const rusage* usage, uint64_t ran) noexcept;
    void advance_counters(size_t source, Snapshots snapshots, uint64_t ran) noexcept;
    [[nodiscard]] uint32_t status_of(size_t source) const noexcept;
    [[nodiscard]] EventTotal total_of(std::span<const perf::Plan::Term> terms) const noexcept;
    void add_up_totals() noexcept;
    [[nodiscard]] bool next_of_source(size_t source, Placed& placed) noexcept;
    [[nodiscard]] bool next_without_record(size_t source, Placed& placed) noexcept;

    int tid_;
    bool opened_, was_opened_;
    bool from_outside_;
    uint64_t cpu_;
    /// Where `next_overflow` has got to: what it is giving to each column that uses a source, and the next term.
    Placed placed_;
    size_t next_source_, next_term_;
    EventTotal totals_[format::kMaxEvents];
    Source sources_[perf::Plan::kMaxCounters];
    LiveCounter counters_[perf::Plan::kMaxCounters];
};

}  // namespace strobo::collector
