#include "collector/counters/live_counter.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include <utility>

#include "collector/counters/process_plan.h"
#include "collector/system/errand.h"
#include "runtime/kernel/raw_call.h"

namespace strobo::collector {
namespace {

using State = counters::PageReading::State;

// Primes, so that no loop keeps step with them for long. With 13, a ring holds 10 ms of the fastest faulting.
constexpr uint64_t kFixedPeriods[] = {0, 1, 13, 53, 211, 853, 3407, 13627, 54517};
constexpr size_t kFaultRingSize = 16384;

/// At lower rates the ring must hold more than 10 ms.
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

int open_in_group(const perf_event_attr& attributes, const LiveCounter::Request& request) noexcept {
    const int descriptor = counters::open_event(attributes, request.tid, -1, request.group);
    return descriptor >= 0 || request.group < 0 ? descriptor : counters::open_event(attributes, request.tid);
}

}  // namespace

Stretch StretchMeter::advance(const counters::PageReading& seen, uint64_t ran, bool exact) noexcept {
    const auto [value, enabled, running] = seen.reading;
    counters::Reading now{last_.value, last_.enabled + ran, last_.running};
    if (seen.state != State::elsewhere) {
        if (exact || (seen.state == State::live && enabled != running)) {
            now.enabled = enabled;
        } else if (enabled != page_enabled_) {
            // The kernel's last update lies within this stretch.
            now.enabled = std::clamp(now.enabled, enabled, enabled + ran);
        }
        page_enabled_ = enabled;
        now.value = value;
        // With a counter, the time without one stands still. Without, the running time does.
        now.running = seen.state == State::parked ? running : now.enabled - (enabled - running);
    }
    const counters::Reading before = std::exchange(last_, now);
    return {static_cast<int64_t>(now.value - before.value), static_cast<int64_t>(now.enabled - before.enabled),
            static_cast<int64_t>(now.running - before.running), seen.state == State::live_with_old_times};
}

bool LiveCounter::map(int descriptor, size_t data_size) noexcept {
    const size_t size = process_plan.page_size + data_size;
    if (!reserve_locked(size)) return false;
    const long address = raw_call(SYS_mmap, nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
    if (call_failed(address)) {
        release_locked(size);
        return false;
    }
    const auto* words = reinterpret_cast<const volatile uint64_t*>(address);  // NOLINT(performance-no-int-to-ptr)
    // The faults that bring these pages in are ours, and must not come later, among the program's.
    for (size_t at = 0; at < size; at += process_plan.page_size) static_cast<void>(words[at / sizeof(uint64_t)] + 0);
    page_ = reinterpret_cast<counters::Page*>(words);
    mapped_size_ = size;
    return true;
}

void LiveCounter::unmap() noexcept {
    if (page_ == nullptr) return;
    raw_call(SYS_munmap, page_, mapped_size_);
    release_locked(mapped_size_);
}

int LiveCounter::open_with_ring(const Request& request) noexcept {
    const counters::Encoding& encoding = request.counter.encoding;
    perf_event_attr attributes = counters::thread_attributes_for(encoding);
    if (request.only_overflows) attributes.read_format = 0;
    if (encoding.on_core) {
        if (process_plan.overflow_rate == 0) return -1;
        attributes.freq = 1;
        attributes.sample_freq = process_plan.overflow_rate;
        attributes.precise_ip = encoding.precise;
    } else {
        lowest_step_ = encoding.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ ? 1 : 2;
        if (step_ == 0) step_ = first_step(lowest_step_);
        attributes.sample_period = fixed_period();
    }
    OverflowRing::configure(attributes);
    const int descriptor = open_in_group(attributes, request);
    if (descriptor < 0) return descriptor;
    const size_t ring_size = std::max(process_plan.page_size, encoding.on_core ? 0 : kFaultRingSize);
    if (map(descriptor, ring_size)) {
        const auto* words = reinterpret_cast<const volatile uint64_t*>(page_);
        ring_.attach(*page_, words + process_plan.page_size / sizeof(uint64_t), ring_size, attributes.freq);
        return descriptor;
    }
    raw_call(SYS_close, descriptor);
    return -1;
}

int LiveCounter::open(const Request& request) noexcept {
    if (request.counter.overflows) {
        const int descriptor = open_with_ring(request);
        if (descriptor >= 0) return descriptor;
        step_ = 0;
        if (request.only_overflows) return descriptor;
    }
    const int descriptor = open_in_group(counters::thread_attributes_for(request.counter.encoding), request);
    if (descriptor >= 0 && request.counter.encoding.on_core && process_plan.user_reads) map(descriptor, 0);
    return descriptor;
}

void LiveCounter::keep(int descriptor) noexcept {
    if (!descriptor_.keep(descriptor)) close();
}

std::optional<Stretch> LiveCounter::read(uint64_t ran, bool own_thread) noexcept {
    counters::PageReading seen{{}, State::elsewhere};
    if (page_ != nullptr) seen = counters::read_page(*page_, meter_.last_value(), own_thread);
    if (seen.state == State::live || !descriptor_.kept()) {
        // A thread that another one finds without its counters, and that was never multiplexed, is asleep.
        return meter_.advance(seen, ran, !own_thread && seen.reading.enabled == seen.reading.running);
    }
    const std::optional<counters::Reading> exact = counters::read_descriptor(descriptor_.checked());
    if (!exact) return std::nullopt;
    return meter_.advance({*exact, State::live}, ran, true);
}

uint64_t LiveCounter::fixed_period() const noexcept { return kFixedPeriods[step_]; }

bool LiveCounter::wants_new_period(size_t bytes) noexcept {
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
    quiet_samples_ = 0;
    if (descriptor_.kept()) {
        if (raw_call(SYS_ioctl, descriptor(), PERF_EVENT_IOC_PERIOD, &kFixedPeriods[wanted_step_]) == 0)
            step_ = wanted_step_;
        return;
    }
    // The new one opens first: closing the system's last such event makes the next open take milliseconds.
    run_errand([&] {
        LiveCounter fresh{};
        fresh.step_ = wanted_step_;
        const int descriptor = fresh.open_with_ring(request);
        if (descriptor < 0) return;
        raw_call(SYS_close, descriptor);
        unmap();
        *this = fresh;
    });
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
