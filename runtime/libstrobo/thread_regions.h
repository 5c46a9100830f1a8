#pragma once
// One thread's regions and counters: the path of strobo_region_begin and strobo_region_end.

#include <pthread.h>

#include <atomic>
#include <cstring>
#include <deque>
#include <map>

#include "runtime/hosted/exact_counts/perf_channels.h"
#include "runtime/hosted/exact_counts/wanted.h"
#include "runtime/hosted/machine/machine.h"
#include "runtime/libstrobo/region.h"
#include "runtime/libstrobo/thread_clock.h"
#include "runtime/safe/region_hooks/collector_hooks.h"

namespace strobo::regions {

using Problems = std::vector<std::optional<events::EventError>>;

/// The events on every CPU, for the regions of all threads whose scope is wider than a thread.
struct NodeCounters {
    explicit NodeCounters(const std::vector<exact::Wanted>& wanted);

    /// Whether the channel counts the core, socket or system that `cpu` belongs to.
    [[nodiscard]] bool covers(size_t channel, strobo_scope scope, int cpu) const noexcept;

    exact::PerfChannels perf;
    Problems problems;
    std::vector<machine::Cpu> cpus;  ///< Indexed by number.
};

/// What is kept besides the perf events.
struct Basics {
    int64_t wall = 0, cpu = 0, minor_faults = 0, major_faults = 0, switches = 0;
};

struct Moment {
    Basics basics;
    std::vector<std::optional<perf::Reading>> readings;
};

struct Tally {
    int64_t calls = 0;
    Basics basics;
    std::vector<exact::Delta> deltas;
};

/// A region as one thread has it. Its place in the nesting is part of it, so it is open at most once.
struct Frame {
    Region* region = nullptr;
    Frame* parent = nullptr;
    const char* name = "";
    strobo_scope scope = STROBO_SCOPE_THREAD;
    const NodeCounters* node = nullptr;  ///< For a scope wider than the thread.
    Frame* next = nullptr;               ///< The frame that was begun after its last begin.
    Frame* next_after_end = nullptr;
    int64_t depth = 0;    ///< Above 1 while it is begun again directly inside itself.
    int64_t entries = 0;  ///< Since it was opened.
    int cpu = 0;
    Moment start;
    Tally sum, at_reset;
    int64_t stored_calls = 0;
};

/// Only the owning thread may call a method, unless it says otherwise.
class ThreadRegions {
public:
    ThreadRegions(const std::vector<exact::Wanted>& wanted, const strobo_collector_hooks* hooks);

    /// The frame that `begin` takes, or null if the name is new here.
    Frame* find(const char* name, strobo_scope scope) noexcept {
        Frame* guess = *guess_;
        if (guess != nullptr && guess->scope == scope && std::strcmp(guess->name, name) == 0) return guess;
        return search(name, scope);
    }
    void begin(Frame& frame) noexcept;
    /// False, with nothing changed, unless that is the innermost region's name.
    bool end(const char* name) noexcept;
    [[nodiscard]] const Region* innermost() const noexcept { return open_->region; }
    /// After `end`: whether the collector should be given the figures now, in case the process is killed.
    [[nodiscard]] bool store_is_due() const noexcept { return now_.basics.wall >= next_store_; }
    void note_store() noexcept;

    /// Between these two, the thread's events are the library's own, and count for no open region.
    void begin_own_work() noexcept;
    void end_own_work() noexcept;

    // These need the process's lock. With it, any thread may call the last four.
    Frame& add(Region& region, const NodeCounters* node);
    /// In a forked child, whose open regions start again.
    void restart_after_fork();
    /// In a forked child, before the destructor.
    void forget_pages() noexcept { perf_.forget_pages(); }
    /// Adds each region's figures since its last reset to `by_region`.
    void add_totals(std::vector<Totals>& by_region);
    void reset(const char* name);
    void store();

    [[nodiscard]] const Problems& problems() const { return problems_; }

private:
    using Key = std::tuple<const Frame*, strobo_scope, std::string_view>;

    void open_counters();
    Frame* search(const char* name, strobo_scope scope) noexcept;
    void size(Frame& frame) const;
    template <bool kOpening>
    void take(Moment& moment) noexcept;
    void read_usage(Basics& basics) const noexcept;
    void take_node(const Frame& frame, Moment& moment) noexcept;
    [[nodiscard]] Tally copy_of_sum(const Frame& frame);
    [[nodiscard]] Totals totals_of(const Frame& frame, const Tally& tally) const;

    const std::vector<exact::Wanted>& wanted_;
    const strobo_collector_hooks* hooks_;
    static constexpr int64_t kNoFaults = 0;
    const volatile int64_t* samplers_faults_ = &kNoFaults;
    pthread_t owner_ = pthread_self();
    int tid_ = 0;
    exact::PerfChannels perf_;
    Problems problems_;
    std::set<size_t> noted_as_impossible_;
    bool reads_usage_ = false;
    ThreadClock clock_;
    Frame root_;
    Frame* open_ = &root_;
    Frame** guess_ = &root_.next;  ///< Programs repeat themselves: what came next last time.
    std::deque<Frame> frames_;
    std::map<Key, Frame*> by_key_;
    Moment now_, own_work_start_;
    std::atomic_flag sums_busy_;
    int64_t born_ = wall_now();
    int64_t next_store_ = INT64_MAX;
    int early_stores_ = 0;
};

}  // namespace strobo::regions
