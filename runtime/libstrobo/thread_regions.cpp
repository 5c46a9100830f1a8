#include "runtime/libstrobo/thread_regions.h"

#include <sched.h>

#include <algorithm>
#include <cmath>

namespace strobo::regions {
namespace {

using events::EventError;
using perf::Usage;

/// Its owner holds it for a few additions, and hardly ever meets a reader.
class SpinLock {
public:
    explicit SpinLock(std::atomic_flag& flag) noexcept : flag_(flag) {
        const timespec moment{0, 1000};
        while (flag_.test_and_set(std::memory_order_acquire)) raw_call(SYS_nanosleep, &moment, nullptr);
    }
    ~SpinLock() { flag_.clear(std::memory_order_release); }
    SpinLock(const SpinLock&) = delete;
    SpinLock& operator=(const SpinLock&) = delete;

private:
    std::atomic_flag& flag_;
};

void add_usage_between(Basics& sum, const Basics& before, const Basics& after) noexcept {
    sum.minor_faults += after.minor_faults - before.minor_faults;
    sum.major_faults += after.major_faults - before.major_faults;
    sum.switches += after.switches - before.switches;
}

Tally tally_between(const Tally& before, const Tally& after) {
    Tally tally{after.calls - before.calls,
                {after.basics.wall - before.basics.wall, after.basics.cpu - before.basics.cpu},
                after.deltas};
    add_usage_between(tally.basics, before.basics, after.basics);
    for (size_t index = 0; index < before.deltas.size(); index++) {
        tally.deltas[index].value -= before.deltas[index].value;
        tally.deltas[index].enabled -= before.deltas[index].enabled;
        tally.deltas[index].running -= before.deltas[index].running;
    }
    return tally;
}

double usage_count(const Basics& basics, Usage usage) {
    rusage figures{};
    figures.ru_minflt = basics.minor_faults;
    figures.ru_majflt = basics.major_faults;
    figures.ru_nvcsw = basics.switches;
    return static_cast<double>(count_in(figures, usage));
}

}  // namespace

NodeCounters::NodeCounters(const std::vector<exact::Wanted>& wanted) {
    exact::Target target{exact::Target::Kind::cpus, perf::Modes::both};
    for (const machine::Cpu& cpu : machine::read_topology().cpus) {
        target.cpus.push_back(cpu.number);
        cpus.resize(cpu.number + 1, {-1, -1, -1});
        cpus.back() = cpu;
    }
    for (size_t index = 0; index < wanted.size(); index++) {
        problems.push_back(wanted[index].unresolved);
        if (!problems.back()) problems.back() = perf.add(index, wanted[index].event, target);
    }
}

bool NodeCounters::covers(size_t channel, strobo_scope scope, int cpu) const noexcept {
    if (scope == STROBO_SCOPE_SYSTEM) return true;
    const exact::Channel& counter = perf.channels()[channel];
    if (std::max<size_t>(cpu, counter.cpu) >= cpus.size()) return false;
    if (scope == STROBO_SCOPE_SOCKET) return cpus[cpu].socket == cpus[counter.cpu].socket;
    return !counter.uncore && cpus[cpu].core == cpus[counter.cpu].core;
}

ThreadRegions::ThreadRegions(const std::vector<exact::Wanted>& wanted, const strobo_collector_hooks* hooks)
    : wanted_(wanted), hooks_(hooks) {
    if (hooks != nullptr && hooks->own_faults != nullptr) samplers_faults_ = hooks->own_faults();
    open_counters();
}

void ThreadRegions::open_counters() {
    tid_ = static_cast<int>(raw_call(SYS_gettid));
    problems_.clear();
    for (size_t index = 0; index < wanted_.size(); index++) {
        const exact::Wanted& wanted = wanted_[index];
        std::optional<EventError>& problem = problems_.emplace_back(wanted.unresolved);
        if (problem) continue;
        if (wanted.event.node_wide()) {
            problem.emplace(EventError::Kind::unavailable, "it counts a socket; choose that with strobo_set_scope");
        } else if (wanted.event.usage != Usage::none) {
            reads_usage_ = true;
        } else {
            problem = perf_.add(index, wanted.event, {});
        }
    }
    now_.readings.resize(std::max(now_.readings.size(), perf_.size()));
    own_work_start_.readings.resize(perf_.size());
    clock_ = {};
    early_stores_ = 0;
    if (hooks_ != nullptr) next_store_ = 0;
    // The first reading faults in the code, the vDSO's data and the events' pages.
    take<false>(now_);
}

Frame* ThreadRegions::search(const char* name, strobo_scope scope) noexcept {
    if (open_ != &root_ && open_->scope == scope && std::strcmp(open_->name, name) == 0) return open_;
    const auto found = by_key_.find({open_, scope, name});
    if (found == by_key_.end()) return nullptr;
    return *guess_ = found->second;
}

Frame& ThreadRegions::add(Region& region, const NodeCounters* node) {
    Frame frame{&region, open_, region.name.c_str(), region.scope, node};
    size(frame);
    now_.readings.resize(std::max(now_.readings.size(), frame.start.readings.size()));
    Frame& added = frames_.emplace_back(std::move(frame));
    by_key_[{open_, region.scope, region.name}] = &added;
    return added;
}

void ThreadRegions::size(Frame& frame) const {
    const size_t channels = frame.node != nullptr ? frame.node->perf.size() : perf_.size();
    frame.start.readings.assign(channels, {});
    frame.sum = {.deltas = std::vector<exact::Delta>(channels)};
    frame.at_reset = {};
    frame.stored_calls = 0;
}

inline void ThreadRegions::read_usage(Basics& basics) const noexcept {
    rusage usage;
    int64_t not_ours = 0;
    do {  // A sample can come between the two reads.
        not_ours = *samplers_faults_;
        raw_call(SYS_getrusage, RUSAGE_THREAD, &usage);
    } while (not_ours != *samplers_faults_);
    basics.minor_faults = usage.ru_minflt - not_ours;
    basics.major_faults = usage.ru_majflt;
    basics.switches = usage.ru_nvcsw + usage.ru_nivcsw;
}

// The system call stays outside the two readings of the counters.
template <bool kOpening>
inline void ThreadRegions::take(Moment& moment) noexcept {
    Basics& basics = moment.basics;
    basics.wall = wall_now();
    if (kOpening && reads_usage_) read_usage(basics);
    if (kOpening && reads_usage_) basics.cpu = clock_.by_switches(basics.wall, basics.switches);
    const size_t channels = perf_.size();
    for (size_t channel = 0; channel < channels; channel++) moment.readings[channel] = perf_.read(channel);
    if (!reads_usage_) {
        const auto* first = channels > 0 && moment.readings[0] ? &*moment.readings[0] : nullptr;
        basics.cpu = first != nullptr ? clock_.by_enabled_time(basics.wall, static_cast<int64_t>(first->enabled))
                                      : clock_.by_kernel(basics.wall);
    } else if (!kOpening) {
        read_usage(basics);
        basics.cpu = clock_.by_switches(basics.wall, basics.switches);
    }
}

void ThreadRegions::take_node(const Frame& frame, Moment& moment) noexcept {
    moment.basics.wall = wall_now();
    moment.basics.cpu = ThreadClock().by_kernel(moment.basics.wall);
    for (size_t channel = 0; channel < frame.node->perf.size(); channel++) {
        const bool covered = frame.node->covers(channel, frame.scope, frame.cpu);
        moment.readings[channel] = covered ? frame.node->perf.read(channel) : perf::Reading{};
    }
}

void ThreadRegions::begin(Frame& frame) noexcept {
    frame.entries++;
    if (frame.depth++ > 0) return;
    open_ = &frame;
    guess_ = &frame.next;
    if (hooks_ != nullptr) hooks_->enter_region(frame.region->collector_id);
    if (frame.node == nullptr) return take<true>(frame.start);
    frame.cpu = sched_getcpu();
    take_node(frame, frame.start);
}

bool ThreadRegions::end(const char* name) noexcept {
    Frame& frame = *open_;
    if (frame.depth == 1 && frame.node == nullptr) take<false>(now_);
    if (frame.depth == 0 || std::strcmp(frame.name, name) != 0) return false;
    if (--frame.depth > 0) return true;
    if (frame.node != nullptr) take_node(frame, now_);
    open_ = frame.parent;
    guess_ = &frame.next_after_end;
    if (hooks_ != nullptr) hooks_->enter_region(open_ == &root_ ? 0 : open_->region->collector_id);

    const SpinLock lock(sums_busy_);
    Tally& sum = frame.sum;
    const int64_t wall = now_.basics.wall - frame.start.basics.wall;
    sum.calls += std::exchange(frame.entries, 0);
    sum.basics.wall += wall;
    sum.basics.cpu += std::clamp<int64_t>(now_.basics.cpu - frame.start.basics.cpu, 0, wall);
    add_usage_between(sum.basics, frame.start.basics, now_.basics);
    for (size_t channel = 0; channel < sum.deltas.size(); channel++) {
        sum.deltas[channel].add(frame.start.readings[channel], now_.readings[channel]);
    }
    return true;
}

void ThreadRegions::begin_own_work() noexcept {
    if (open_ != &root_) take<false>(own_work_start_);
}

void ThreadRegions::end_own_work() noexcept {
    if (open_ == &root_) return;
    take<true>(now_);
    for (Frame* frame = open_; frame != &root_; frame = frame->parent) {
        if (frame->node != nullptr) continue;
        add_usage_between(frame->start.basics, own_work_start_.basics, now_.basics);
        for (size_t channel = 0; channel < perf_.size(); channel++) {
            auto& start = frame->start.readings[channel];
            const auto& before = own_work_start_.readings[channel];
            const auto& after = now_.readings[channel];
            if (start && before && after) start->value += after->value - before->value;
        }
    }
}

void ThreadRegions::note_store() noexcept {
    // A program with few, long regions has each one stored. Beyond those, the cost and the profile's growth are
    // bounded.
    constexpr int kEarlyStores = 16;
    constexpr int64_t kShortestGap = 50'000'000;
    constexpr int64_t kStoresPerDoubling = 64;
    if (early_stores_ < kEarlyStores) early_stores_++;
    if (early_stores_ < kEarlyStores) return;
    const int64_t now = wall_now();
    next_store_ = now + std::max(kShortestGap, (now - born_) / kStoresPerDoubling);
}

void ThreadRegions::restart_after_fork() {
    perf_.forget_pages();
    perf_ = {};
    open_counters();
    for (Frame& frame : frames_) size(frame);
    for (Frame* frame = open_; frame != &root_; frame = frame->parent) {
        frame->entries = frame->depth;
        frame->node != nullptr ? take_node(*frame, frame->start) : take<true>(frame->start);
    }
}

Tally ThreadRegions::copy_of_sum(const Frame& frame) {
    // The owner has nobody to wait for, and at an exit from a signal handler it may hold the lock itself.
    if (pthread_self() == owner_) return frame.sum;
    Tally copy{.deltas = std::vector<exact::Delta>(frame.sum.deltas.size())};
    const SpinLock lock(sums_busy_);
    copy = frame.sum;
    return copy;
}

Totals ThreadRegions::totals_of(const Frame& frame, const Tally& tally) const {
    Totals totals{tally.calls, tally.basics.wall, tally.basics.cpu};
    const bool own = frame.node == nullptr;
    // A channel of another core or socket was never read.
    const auto was_read = [&](size_t index) {
        return own || tally.deltas[index].enabled > 0 || tally.deltas[index].lost;
    };
    for (size_t event = 0; event < wanted_.size() && tally.calls > 0; event++) {
        std::optional<double>& count = totals.events.emplace_back();
        if (const Usage usage = wanted_[event].event.usage; own && usage != Usage::none) {
            count = usage_count(tally.basics, usage);
        } else {
            const auto channels = (own ? perf_ : frame.node->perf).channels();
            const exact::Estimate found = estimate(event, channels, tally.deltas, was_read, tally.basics.wall);
            count = found.value;
            if (found.impossible) totals.impossible_events.insert(event);
        }
    }
    return totals;
}

void ThreadRegions::add_totals(std::vector<Totals>& by_region) {
    for (const Frame& frame : frames_) {
        by_region[frame.region->index].add(totals_of(frame, tally_between(frame.at_reset, copy_of_sum(frame))));
    }
}

void ThreadRegions::reset(const char* name) {
    for (Frame& frame : frames_) {
        if (name == nullptr || frame.region->name == name) frame.at_reset = copy_of_sum(frame);
    }
}

void ThreadRegions::store() {
    if (hooks_ == nullptr) return;
    struct Columns {
        std::deque<std::string> names;
        std::vector<const char*> pointers;
        std::vector<int64_t> counts;
    };
    std::deque<Columns> all_columns;
    std::vector<strobo_region_record> records;
    for (Frame& frame : frames_) {
        const Tally sum = copy_of_sum(frame);
        if (std::exchange(frame.stored_calls, sum.calls) == sum.calls || frame.region->collector_id == 0) continue;
        const Totals totals = totals_of(frame, sum);
        for (const size_t event : totals.impossible_events) {
            if (!noted_as_impossible_.insert(event).second) continue;
            const std::string note = wanted_[event].event.name + " is missing from some regions: ";
            hooks_->add_note((note + exact::kImpossibleCount).c_str());
        }
        auto& [names, pointers, counts] = all_columns.emplace_back();
        for (size_t event = 0; event < totals.events.size(); event++) {
            if (!totals.events[event]) continue;
            std::string& name = names.emplace_back(wanted_[event].event.name);
            // The report must not take a socket's count for the thread's.
            const std::string& unit = wanted_[event].event.unit;
            if (frame.node != nullptr)
                name += std::string(" (") + name_of(frame.scope) + (unit.empty() ? "" : ", " + unit) + ")";
            pointers.push_back(name.c_str());
            counts.push_back(std::llround(*totals.events[event]));
        }
        records.push_back({frame.region->collector_id, tid_, static_cast<uint64_t>(sum.calls),
                           static_cast<uint64_t>(totals.wall_ns), static_cast<uint64_t>(totals.cpu_ns), counts.size(),
                           pointers.data(), counts.data()});
    }
    if (!records.empty()) hooks_->store_records(records.data(), records.size());
}

}  // namespace strobo::regions
