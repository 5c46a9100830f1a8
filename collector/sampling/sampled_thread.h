#pragma once

#include "collector/files/file_work.h"
#include "collector/sampled_counts/thread_counters.h"
#include "collector/sampling/allowed_cpus.h"
#include "collector/sampling/call_counts.h"
#include "collector/sampling/detour_budget.h"
#include "collector/sampling/io_budget.h"
#include "collector/sampling/off_cpu.h"
#include "collector/sampling/sample_clock.h"
#include "collector/sampling/team.h"
#include "collector/store/tables.h"
#include "collector/store/wait_boards.h"
#include "collector/system/claim.h"
#include "collector/system/own_stack.h"

namespace strobo::collector {

struct ThreadOrigin {
    int tid;
    uint64_t serial;
    AddressRange stack;
    /// What the thread has used before it is sampled.
    Nanoseconds cpu_clock;
    rusage usage;
    bool may_wait;          ///< The process is only starting.
    Nanoseconds unsampled;  ///< The part of `cpu_clock` since the process's profile was opened.
};

/// What the collector has cost one thread.
struct OwnCost {
    Nanoseconds measured, calibrated;
    uint64_t passed_calls, timed_calls;  ///< Of wrappers, which only count.
};

/// How a thread stands with posting its waits.
struct Posting {
    Board* board;
    bool is_posted, is_under_way;
    DetourBudget slow_posts;  ///< A stack through generated code is never known, and must not make each wait dear.
};

/// How a thread stands with its CallCounts.
struct Counting {
    uintptr_t under_way_at;     ///< The stack pointer of the call that is being counted, or 0.
    CallCounts::Row* last_row;  ///< Null if the last count used none.
    bool has_news, has_rows;
    Nanoseconds recorded_at;
    DetourBudget before_waits;
};

/// The state of one thread that the sources of samples share. It is made from zeroed memory, and passes on to a new
/// thread. What a thread that only sleeps needs comes first, so that it touches few pages.
/// All methods are signal-safe. Unless one says otherwise, the owning thread calls it on its own stack, holding
/// `claim`, and between `begin` and `end` with all signals blocked.
class SampledThread {
public:
    void begin(const OwnStack& context, const ThreadOrigin& origin) noexcept;
    void end(const OwnStack& context) noexcept;

    /// Brings the counters and the clocks into line with how often the thread switches. It follows an update of the
    /// counters whose overflows have been taken.
    void review(const OwnStack& context, const rusage& usage, Nanoseconds cpu) noexcept;
    /// Any thread that holds the claim may call these two.
    void stop_clock() noexcept { clock.stop(); }
    void restart_clock(const OwnStack& context) noexcept;

    /// Comes before `settle`, and outside any errand.
    void read_counters() noexcept;
    /// Brings its record up to date as the process ends. Any thread may call it, in an errand too.
    void settle(const FileAccess& context, const rusage* usage, std::string_view name) noexcept;

    /// Its row for a table, of `format::thread_words`.
    void describe(uint64_t* row, Nanoseconds now, Nanoseconds cpu) noexcept;
    /// The CPU time since `begin`; negative if the thread is gone.
    [[nodiscard]] Nanoseconds cpu_now() const noexcept { return read_clock(thread_clock(tid_)) - cpu_at_start; }

    /// Any thread may call these, at any time.
    [[nodiscard]] AddressRange stack() const noexcept { return stack_; }
    [[nodiscard]] int tid() const noexcept { return tid_; }
    [[nodiscard]] uint64_t serial() const noexcept { return serial_; }
    [[nodiscard]] Nanoseconds started() const noexcept { return started_; }

    /// Whether a walk that could do without system calls should make them, to get Python's frames. For the owning
    /// thread.
    [[nodiscard]] bool wants_python_frames() noexcept;

    Claim claim;
    std::atomic<uint16_t> program_region;
    /// What its time is spent on, while it is in a call that has a label.
    format::Label label;
    Nanoseconds cpu_at_start;
    OwnCost cost;
    OffCpuAccount off_cpu;
    SampleClock clock;
    /// When a wrapper should next look whether the thread keeps missing its timer.
    Nanoseconds timer_check_due;

    /// The recorder's.
    Table* last_table;
    uint32_t home_table;
    uint32_t described_slice;
    /// The clock source's.
    Nanoseconds last_deep_walk;
    /// The wait sources'.
    Posting posting;
    IoBudget io_budget;
    /// The amount source's.
    Counting counting;
    FileWork files;
    /// The overflow source's.
    uint32_t unloads_seen;

private:
    void set_name(std::string_view name, Nanoseconds now) noexcept;
    /// Whether the thread has run and waited enough for its time in the run queue to be worth a file's reading.
    [[nodiscard]] bool may_have_queued(Nanoseconds now, Nanoseconds cpu) const noexcept;

    int tid_;  ///< 0 between threads.
    uint32_t flags_;
    uint64_t serial_;
    AddressRange stack_;
    Nanoseconds started_;
    char name_[16];
    Nanoseconds name_due_;
    AllowedCpus allowed_cpus_;
    Nanoseconds queued_;  ///< Negative until it is read.
    Nanoseconds queued_before_;
    SwitchBudget budget_;
    DetourBudget python_walks_;
    bool has_had_event_;
    long switches_at_start_, switches_seen_;

public:
    /// The totals as of the last sample.
    int64_t sampled_totals[format::kMaxEvents];
    ThreadCounters counters;
    Team team;
    /// For the places where it opens parallel regions or begins to wait, which is too often to borrow a table's.
    Unwinder own_unwinder;
    CallCounts call_counts;
};

/// Null on a thread that is not sampled.
inline constinit thread_local SampledThread* this_thread = nullptr;

/// The page faults that the calling thread has taken for the collector's sake, which regions leave out.
inline constinit thread_local int64_t collector_faults = 0;

/// Set by MPI_Pcontrol and libstrobo, for the whole process.
inline constinit std::atomic<bool> sampling_is_paused{false};

/// Runs `job(context, thread)` as SampledThread's methods need, from any code of the program's. Signal-safe.
/// Does nothing on a thread that is not sampled, in a vfork child, or once the process is ending.
template <typename Job>
void with_this_thread(Job job) noexcept {
    SampledThread* thread = this_thread;
    if (thread == nullptr || is_confined) return;
    const AllSignalsBlocked blocked;
    if (raw_call(SYS_gettid) != thread->tid() || !thread->claim.try_take()) return;
    run_on(own_stack, [&](const OwnStack& context) { job(context, *thread); });
    thread->claim.release();
}

}  // namespace strobo::collector
