#include "collector/memory/sampler.h"

#include <dlfcn.h>

#include <algorithm>
#include <ctime>

#include "collector/memory/hooks.h"
#include "collector/memory/peak.h"
#include "collector/memory/poisson.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::memory {
namespace {

constexpr int kDensestShift = format::kDensestSampling, kSparsestShift = 28;
constexpr int kGuideIsDenserBy = 3;
constexpr int kLargeShift = 20, kLargeClasses = 8;
/// About this many reported samples are enough for all that a process holds.
constexpr int64_t kSamplesOfHeap = 2048;

// Nanoseconds. A thread pays for a sample by waiting a multiple of its cost, and has some credit to start with.
constexpr int64_t kSampleCost = 3000, kFrameCost = 20, kGuidingCost = 1000;
constexpr int64_t kWaitFactor = 300, kCredit = 900'000'000, kDebtPerDoubling = 48'000'000;
constexpr int64_t kLargeWaitFactor = 400, kLargeCredit = 1'000'000'000;

struct ThreadSampler {
    uint64_t random;
    size_t granted;  ///< What `bytes_to_pass` was last set to.
    uint64_t to_reported, to_guiding;
    int shift;  ///< 0 until the thread first allocates.
    int64_t paid_until;
    /// By powers of two, so that a loop over temporaries of one size leaves blocks of other sizes exact.
    int64_t large_paid_until[kLargeClasses];
};
constinit thread_local ThreadSampler sampler{};

/// The plain name may lead to a library that fakes the time, or that is not set up yet.
constinit std::atomic<int (*)(clockid_t, timespec*)> libcs_clock{nullptr};

/// libc's takes no system call for this clock, and works where the cycle counter is forbidden.
int64_t coarse_time() noexcept {
    timespec time{};
    const auto read = libcs_clock.load(std::memory_order_relaxed);
    read != nullptr ? read(CLOCK_MONOTONIC_COARSE, &time) : raw_call(SYS_clock_gettime, CLOCK_MONOTONIC_COARSE, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

uint32_t random_bits() noexcept {
    if (sampler.random == 0) {
        static constinit std::atomic<uint64_t> threads{0};
        sampler.random = reinterpret_cast<uintptr_t>(&sampler) * 31 + coarse_time() + (++threads << 32);
    }
    uint64_t mixed = sampler.random += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    return static_cast<uint32_t>((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> 32);
}

int shift_due(int64_t now) noexcept {
    const auto for_heap = static_cast<int>(std::bit_width(static_cast<uint64_t>(bytes_held() / kSamplesOfHeap))) - 1;
    sampler.paid_until = std::max(sampler.paid_until, now - kCredit);
    const int64_t for_cost = kDensestShift + std::max<int64_t>(sampler.paid_until - now, 0) / kDebtPerDoubling;
    return static_cast<int>(std::min<int64_t>(std::max<int64_t>(for_heap, for_cost), kSparsestShift));
}

bool affords_exact(size_t bytes, int64_t now) noexcept {
    const auto size_class = static_cast<int>(std::bit_width(bytes >> kLargeShift));
    int64_t& paid_until = sampler.large_paid_until[std::min(size_class, kLargeClasses - 1)];
    if (paid_until > now) return false;
    paid_until = std::max(paid_until, now - kLargeCredit) + kSampleCost * kLargeWaitFactor;
    // It is paid for here, and must not make the sample of small blocks sparser.
    sampler.paid_until -= kSampleCost * kWaitFactor;
    return true;
}

/// Moves past a block in one sample, and gives its weight there.
int64_t weigh_block(uint64_t& distance, size_t bytes, int shift) noexcept {
    if (bytes >> shift != 0) return static_cast<int64_t>(bytes);
    if (bytes <= distance) return distance -= bytes, 0;
    distance = distance_to_sample(random_bits(), shift);
    return weight_of_sample(bytes, shift);
}

Choice exactly(size_t bytes) noexcept { return {static_cast<int64_t>(bytes), static_cast<int64_t>(bytes), 0}; }

}  // namespace

Choice choose_block(size_t bytes) noexcept {
    const size_t passed = sampler.granted - bytes_to_pass;
    // Another library may stand in for the clock, and allocate.
    bytes_to_pass = SIZE_MAX;
    if (is_switched_off) return {};
    const int64_t now = coarse_time();
    Choice choice;
    if (sampler.shift == 0) {
        sampler.shift = shift_due(now);
        sampler.to_reported = distance_to_sample(random_bits(), sampler.shift);
        sampler.to_guiding = distance_to_sample(random_bits(), sampler.shift - kGuideIsDenserBy);
    }
    sampler.to_reported -= passed;
    sampler.to_guiding -= passed;
    if (bytes >> sampler.shift != 0 || bytes >> kLargeShift == 0 || !affords_exact(bytes, now)) {
        choice.reported = weigh_block(sampler.to_reported, bytes, sampler.shift);
        choice.guiding = weigh_block(sampler.to_guiding, bytes, sampler.shift - kGuideIsDenserBy);
        choice.shift = bytes >> sampler.shift == 0 ? sampler.shift : 0;
    } else {
        choice = exactly(bytes);
    }
    // The distances have no memory, so they can be drawn afresh for another interval.
    if (const int shift = shift_due(now); shift != sampler.shift) {
        sampler.shift = shift;
        sampler.to_reported = distance_to_sample(random_bits(), shift);
        sampler.to_guiding = distance_to_sample(random_bits(), shift - kGuideIsDenserBy);
    }
    // No block that may be taken for certain must pass.
    const uint64_t least_certain = uint64_t{1} << std::min(sampler.shift - kGuideIsDenserBy, kLargeShift);
    bytes_to_pass = sampler.granted = std::min({sampler.to_reported, sampler.to_guiding, least_certain});
    return choice;
}

Choice choose_mapping(size_t bytes) noexcept {
    const int64_t now = coarse_time();
    const int shift = shift_due(now);
    if (affords_exact(bytes, now) || bytes >> shift != 0) return exactly(bytes);
    const auto weigh = [&](int by_shift) {
        if (bytes >> by_shift != 0) return static_cast<int64_t>(bytes);
        return distance_to_sample(random_bits(), by_shift) < bytes ? weight_of_sample(bytes, by_shift) : 0;
    };
    return {weigh(shift), weigh(shift - kGuideIsDenserBy), shift};
}

void pay_for_stack(size_t frames) noexcept {
    sampler.paid_until += (kSampleCost + static_cast<int64_t>(frames) * kFrameCost) * kWaitFactor;
    // The collector times the rest itself.
    if (const AmountHooks* hooks = collector_hooks) hooks->add_cost(kGuidingCost);
}

void find_libcs_clock() noexcept {
    // A lookup by version passes over interposers, whose symbols have none.
    libcs_clock = reinterpret_cast<int (*)(clockid_t, timespec*)>(dlvsym(RTLD_NEXT, "clock_gettime", "GLIBC_2.17"));
}

void reseed_sampler() noexcept {
    sampler.random = (sampler.random + raw_call(SYS_getpid)) * 0xd6e8feb86659fd93;
    sampler.shift = 0;
    sampler.granted = bytes_to_pass = 0;
}

}  // namespace strobo::memory
