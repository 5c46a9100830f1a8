#include "collector/sampled_counts/live_counter.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <utility>

#include "collector/sampled_counts/process_plan.h"
#include "collector/system/errand.h"
#include "collector/system/memory.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {
namespace {

using State = perf::PageReading::State;

// Primes, so that no loop keeps step with them for long. With 23, a ring holds 20 ms of the fastest faulting, since
// samples at 100 Hz can be 16 ms apart.
constexpr uint64_t kFixedPeriods[] = {0, 1, 23, 53, 211, 853, 3407, 13627, 54517};
constexpr size_t kFaultRingSize = 16384;

/// At lower rates the ring must hold more than that.
uint8_t first_step(uint8_t lowest) noexcept {
    uint8_t step = lowest;
    for (uint32_t rate = std::max(process_plan.sampling_rate, 1U); rate < 50; rate *= 4) ++step;
    return step;
}

bool reserve_locked(size_t size) noexcept {
    const auto bytes = static_cast<int64_t>(size);
    if (process_plan.locked_bytes_left.fetch_sub(bytes) >= bytes) return true;
    process_plan.locked_bytes_left += bytes;
    return false;
}

void release_locked(size_t size) noexcept { process_plan.locked_bytes_left += static_cast<int64_t>(size); }

/// Null if locked memory has run out.
perf::Page* map_event(int descriptor, size_t size) noexcept {
    if (!reserve_locked(size)) return nullptr;
    const auto* words = static_cast<const volatile uint64_t*>(map_read_only(descriptor, size));
    if (words == nullptr) {
        release_locked(size);
        return nullptr;
    }
    // The faults that bring these pages in are ours, and must not come later, among the program's.
    for (size_t at = 0; at < size; at += process_plan.page_size) static_cast<void>(words[at / sizeof(uint64_t)] + 0);
    return reinterpret_cast<perf::Page*>(words);
}

void unmap_event(perf::Page* page, size_t size) noexcept {
    if (page == nullptr) return;
    raw_call(SYS_munmap, page, size);
    release_locked(size);
}

/// With a period of 0 it only counts.
perf_event_attr attributes_of(const LiveCounter::Request& request, uint64_t period) noexcept {
    const perf::Encoding& encoding = request.counter.encoding;
    perf_event_attr attributes = perf::thread_attributes_for(encoding);
    if (period == 0) return attributes;
    if (request.only_overflows) attributes.read_format = 0;
    if (encoding.on_core) attributes.precise_ip = encoding.precise;
    attributes.sample_period = period;
    OverflowRing::configure(attributes);
    return attributes;
}

int open_in_group(const perf_event_attr& attributes, const LiveCounter::Request& request) noexcept {
    const int descriptor = perf::open_event(attributes, request.tid, -1, request.group);
    return descriptor >= 0 || request.group < 0 ? descriptor : perf::open_event(attributes, request.tid);
}

}  // namespace

perf::Stretch StretchMeter::advance(const perf::PageReading& seen, uint64_t ran, bool exact) noexcept {
    const auto [value, enabled, running] = seen.reading;
    perf::Reading now{last_.value, last_.enabled + ran, last_.running};
    if (seen.state != State::elsewhere) {
        if (exact || (seen.state == State::live && enabled != running)) {
            now.enabled = enabled;
        } else if (enabled != page_enabled_) {
            // The kernel's last update lies within this stretch.
            now.enabled = std::clamp(now.enabled, enabled, enabled + ran);
        }
        page_enabled_ = enabled;
        now.value = value;
        // While the event has a counter, enabled minus running is constant. While it has none, running is constant.
        now.running = seen.state == State::parked ? running : now.enabled - (enabled - running);
    }
    const perf::Reading before = std::exchange(last_, now);
    return {static_cast<int64_t>(now.value - before.value), static_cast<int64_t>(now.enabled - before.enabled),
            static_cast<int64_t>(now.running - before.running), seen.state == State::live_with_old_times};
}

bool LiveCounter::map(int descriptor, size_t data_size) noexcept {
    page_ = map_event(descriptor, process_plan.page_size + data_size);
    if (page_ != nullptr) mapped_size_ = process_plan.page_size + data_size;
    return page_ != nullptr;
}

void LiveCounter::unmap() noexcept { unmap_event(page_, mapped_size_); }

void LiveCounter::attach_ring() noexcept {
    const auto* words = reinterpret_cast<const volatile uint64_t*>(page_);
    ring_.attach(*page_, words + process_plan.page_size / sizeof(uint64_t), mapped_size_ - process_plan.page_size);
}

int LiveCounter::open_with_ring(const Request& request) noexcept {
    const perf::Encoding& encoding = request.counter.encoding;
    if (encoding.on_core) {
        if (process_plan.overflow_rate == 0) return -1;
        tuner_.start(process_plan.overflow_rate, process_plan.sampling_rate,
                     static_cast<uint64_t>(request.tid) * perf::Plan::kMaxCounters + index_);
    } else {
        lowest_step_ = encoding.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? 1 : 2;
        if (step_ == 0) step_ = first_step(lowest_step_);
    }
    const int descriptor = open_in_group(attributes_of(request, fixed_period()), request);
    if (descriptor < 0) return descriptor;
    if (map(descriptor, std::max(process_plan.page_size, encoding.on_core ? 0 : kFaultRingSize))) {
        attach_ring();
        return descriptor;
    }
    raw_call(SYS_close, descriptor);
    return -1;
}

int LiveCounter::open(const Request& request) noexcept {
    index_ = static_cast<uint8_t>(&request.counter - process_plan.plan.counters);
    if (request.counter.overflows) {
        const int descriptor = open_with_ring(request);
        if (descriptor >= 0) return descriptor;
        step_ = 0;
        tuner_ = {};
        if (request.only_overflows) return descriptor;
    }
    const int descriptor = open_in_group(attributes_of(request, 0), request);
    if (descriptor >= 0 && request.counter.encoding.on_core && process_plan.user_reads) map(descriptor, 0);
    return descriptor;
}

void LiveCounter::keep(int descriptor) noexcept {
    if (!descriptor_.keep(descriptor)) close();
}

LiveCounter::Snapshot LiveCounter::read(bool own_thread) const noexcept {
    perf::PageReading seen{{}, State::elsewhere};
    if (page_ != nullptr) seen = perf::read_page(*page_, meter_.last_value(), own_thread);
    if (seen.state == State::live || !descriptor_.kept()) {
        // If another thread's event has never been multiplexed and has no counter now, that thread is asleep. The times
        // in the page are then exact.
        const auto [value, enabled, running] = seen.reading;
        return {value, enabled, running, seen.state, !own_thread && enabled == running, true};
    }
    const std::optional<perf::Reading> exact = perf::read_descriptor(descriptor_.checked());
    if (!exact) return {};
    return {exact->value, exact->enabled, exact->running, State::live, true, true};
}

perf::Stretch LiveCounter::advance(const Snapshot& snapshot, uint64_t ran) noexcept {
    const perf::Stretch stretch = meter_.advance(snapshot.seen(), ran, snapshot.has_exact_times);
    tuner_.observe(stretch.count, stretch.running);
    return stretch;
}

void LiveCounter::count_from_now() noexcept {
    if (const Snapshot now = read(true); now.is_valid) meter_.advance(now.seen(), 0, now.has_exact_times);
}

uint64_t LiveCounter::fixed_period() const noexcept { return step_ != 0 ? kFixedPeriods[step_] : tuner_.period(); }

bool LiveCounter::wants_new_period(size_t bytes) noexcept {
    // A hardware event's period goes by its count, which is taken after this.
    if (step_ == 0) return true;
    constexpr size_t kBusy = kFaultRingSize / 4;
    constexpr size_t kQuiet = kBusy / 16;
    constexpr uint8_t kPatience = 100;
    wanted_step_ = step_;
    for (size_t expected = bytes; expected > kBusy && wanted_step_ + 1U < std::size(kFixedPeriods); expected /= 4) {
        ++wanted_step_;
    }
    quiet_samples_ = bytes < kQuiet && step_ > lowest_step_ ? quiet_samples_ + 1 : 0;
    if (quiet_samples_ >= kPatience) wanted_step_ = step_ - 1;
    return wanted_step_ != step_;
}

void LiveCounter::change_period(const Request& request) noexcept {
    if (request.counter.encoding.on_core) {
        for (LiveCounter& counter : all_of_thread()) counter.change_hardware_period(request.tid);
        return;
    }
    quiet_samples_ = 0;
    if (descriptor_.kept()) {
        if (raw_call(SYS_ioctl, descriptor(), PERF_EVENT_IOC_PERIOD, &kFixedPeriods[wanted_step_]) == 0)
            step_ = wanted_step_;
        return;
    }
    // The new one opens first: closing the system's last such event makes the next open take milliseconds.
    run_errand([&] {
        LiveCounter fresh{};
        fresh.index_ = index_;
        fresh.step_ = wanted_step_;
        const int descriptor = fresh.open_with_ring(request);
        if (descriptor < 0) return;
        raw_call(SYS_close, descriptor);
        unmap();
        *this = fresh;
    });
}

std::span<LiveCounter> LiveCounter::all_of_thread() noexcept {
    return {this - index_, process_plan.plan.counter_count};
}

void LiveCounter::change_hardware_period(int tid) noexcept {
    if (!tuner_.wants_change() || !ring_.drained()) return;
    if (descriptor_.kept()) {
        const uint64_t period = tuner_.wanted();
        const bool changed = raw_call(SYS_ioctl, descriptor(), PERF_EVENT_IOC_PERIOD, &period) == 0;
        if (changed) ring_.begin_period(period);
        tuner_.settle(changed);
        return;
    }
    const perf::Plan& plan = process_plan.plan;
    LiveCounter* members[perf::Plan::kMaxCounters];
    size_t count = 0;
    for (LiveCounter& counter : all_of_thread()) {
        if (!counter.mapped() || counter.descriptor_.kept()) continue;
        if (plan.counters[counter.index_].leader != plan.counters[index_].leader) continue;
        if (!counter.ring_.drained()) return;
        members[count++] = &counter;
    }
    const std::span group(members, count);
    run_errand([&] { reopen_group(group, tid); });
    for (LiveCounter* member : group) {
        // The count starts here, without the collector's own work, unless the old group is still there.
        if (member->meter_.last_value() == 0) member->count_from_now();
        member->tuner_.settle(false);
    }
}

// The new group stays disabled until the old one has gone. So the two never compete for counters, and after a failure
// the old one carries on.
void LiveCounter::reopen_group(std::span<LiveCounter* const> members, int tid) noexcept {
    int descriptors[perf::Plan::kMaxCounters];
    perf::Page* pages[perf::Plan::kMaxCounters];
    size_t opened = 0;
    for (const LiveCounter* member : members) {
        const Request request{process_plan.plan.counters[member->index_], tid, opened > 0 ? descriptors[0] : -1, false};
        perf_event_attr attributes = attributes_of(request, member->tuner_.wanted());
        attributes.disabled = opened == 0;
        descriptors[opened] = open_in_group(attributes, request);
        if (descriptors[opened] < 0) break;
        pages[opened] = map_event(descriptors[opened], member->mapped_size_);
        if (pages[opened] == nullptr) {
            raw_call(SYS_close, descriptors[opened]);
            break;
        }
        ++opened;
    }
    const bool complete = opened == members.size();
    for (size_t index = 0; index < opened; ++index) {
        if (complete) {
            members[index]->take_over_page(pages[index]);
        } else {
            unmap_event(pages[index], members[index]->mapped_size_);
        }
    }
    if (complete && opened > 0) raw_call(SYS_ioctl, descriptors[0], PERF_EVENT_IOC_ENABLE, 0);
    for (const int descriptor : std::span(descriptors, opened)) raw_call(SYS_close, descriptor);
}

void LiveCounter::take_over_page(perf::Page* page) noexcept {
    const auto since_overflow = static_cast<int64_t>(meter_.last_value() - ring_.last_value());
    const auto unfinished = std::clamp<int64_t>(since_overflow, 0, static_cast<int64_t>(tuner_.period()));
    unmap();
    page_ = page;
    meter_ = {};
    if (!ring_.attached()) return;
    tuner_.settle(true);
    attach_ring();
    ring_.begin_period(tuner_.period(), static_cast<uint64_t>(unfinished));
}

void LiveCounter::close() noexcept {
    unmap();
    descriptor_.close();
    *this = {};
}

void LiveCounter::forget_after_fork() noexcept {
    if (page_ != nullptr) release_locked(mapped_size_);
    page_ = nullptr;
    close();
}

}  // namespace strobo::collector
