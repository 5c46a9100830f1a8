#pragma once

#include "collector/counters/thread_counters.h"
#include "collector/sampling/off_cpu.h"
#include "collector/sampling/sample_clock.h"
#include "collector/sampling/team.h"
#include "collector/store/thread_table.h"
#include "collector/system/claim.h"
#include "collector/system/own_stack.h"
#include "collector/unwind/unwinder.h"

namespace strobo::collector {

struct ThreadOrigin {
    int tid;
    uint64_t serial;
    AddressRange stack;
    /// What the thread has used before it is sampled.
    Nanoseconds cpu_clock;
    rusage usage;
};

/// Everything that sampling one thread takes. It is made from zeroed memory, and passes on to a new thread.
/// All methods are signal-safe. Unless one says otherwise, the owning thread calls it on its own stack, holding
/// `claim`, and between `begin` and `end` with all signals blocked.
class SampledThread {
public:
    void begin(const ThreadOrigin& origin) noexcept;
    void take_sample(const siginfo_t& info, const ucontext_t& context) noexcept;
    /// The part of a sample that follows the readings. True if it may have touched a new page.
    bool record_sample(const Registers& registers, const rusage& usage, Nanoseconds weight, Nanoseconds cpu,
                       Nanoseconds now) noexcept;
    /// Charges `asleep`, which ended at `now`, to the wait's stack.
    void record_wait(const OpenWait& wait, Nanoseconds asleep, Nanoseconds now) noexcept;
    /// Before a module is unloaded, while addresses still have their meaning.
    void collect_overflows() noexcept;
    void end() noexcept;

    /// Fills in the frames of a region that is opened at `registers`. With `may_learn` false it can run on any stack
    /// with signals open, and can fail.
    bool describe_opening(Opening& opening, const Registers& registers, bool may_learn) noexcept;

    /// Comes before `settle`, and outside any errand.
    void read_counters() noexcept;
    /// Brings the table up to date as the process ends. Any thread may call it, in an errand.
    void settle(const rusage* usage, std::string_view name) noexcept;

    void stop_clock() noexcept { clock_.stop(); }
    void restart_clock() noexcept {
        clock_.stop();
        clock_.start(tid_, cpu_now());
    }
    /// Any thread may call these, at any time.
    [[nodiscard]] AddressRange stack() const noexcept { return unwinder_.stack(); }
    [[nodiscard]] int tid() const noexcept { return tid_; }
    void forget_after_fork() noexcept { counters_.forget_after_fork(); }

    Claim claim;
    std::atomic<uint16_t> program_region;
    OffCpuAccount off_cpu;
    Team team;
    ThreadTable table;

private:
    /// Leaves room for the frames of a parallel region's opener.
    static constexpr size_t kOwnFrames = 256;

    [[nodiscard]] Nanoseconds cpu_now() const noexcept { return read_clock(thread_clock(tid_)) - cpu_at_start_; }
    void update_counters(const rusage& usage, Nanoseconds cpu) noexcept;
    bool record_overflows(format::Frame here, Nanoseconds now) noexcept;
    void record_asleep(format::Stack stack, format::OpenMpState state, Nanoseconds from, Nanoseconds to) noexcept;
    /// The wait for an errand is not the program's. The first perf_event_open on a system takes many milliseconds.
    void record_own_sleep(Nanoseconds from, Nanoseconds asleep) noexcept;
    format::Stack with_opener(Walk walk, std::span<format::Frame> frames) const noexcept;
    [[nodiscard]] format::EntryKey key_for(format::Measure measure, Nanoseconds time) const noexcept;
    void describe_if_stale(Nanoseconds now) noexcept;
    void describe(Nanoseconds now, Nanoseconds cpu, std::string_view name, uint32_t flags) noexcept;

    int tid_;  ///< 0 between threads.
    uint64_t serial_;
    Nanoseconds started_;
    Nanoseconds cpu_at_start_;
    Nanoseconds overhead_;
    Nanoseconds last_deep_walk_;
    uint32_t described_slice_;
    uint32_t unloads_seen_;
    SampleClock clock_;
    int64_t sampled_totals_[format::kMaxEvents];
    ThreadCounters counters_;
    Unwinder unwinder_;
    format::Frame frames_[format::Stack::kMaxFrames];
};

/// Null on a thread that is not sampled.
inline constinit thread_local SampledThread* this_thread = nullptr;

/// The page faults that the calling thread has taken for the collector's sake, which regions leave out.
inline constinit thread_local int64_t collector_faults = 0;

/// Set by MPI_Pcontrol and libstrobo, for the whole process.
inline constinit std::atomic<bool> sampling_is_paused{false};

/// Runs `job(thread)` as SampledThread's methods need, from any code of the program's. Signal-safe.
/// Does nothing on a thread that is not sampled, in a vfork child, or once the process is ending.
template <typename Job>
void with_this_thread(Job job) noexcept {
    SampledThread* thread = this_thread;
    if (thread == nullptr) return;
    const AllSignalsBlocked blocked;
    if (raw_call(SYS_gettid) != thread->tid() || !thread->claim.try_take()) return;
    run_on(own_stack, [&] { job(*thread); });
    thread->claim.release();
}

/// The SampleHandler.
bool handle_sample_signal(const siginfo_t& info, const ucontext_t& context) noexcept;

}  // namespace strobo::collector
