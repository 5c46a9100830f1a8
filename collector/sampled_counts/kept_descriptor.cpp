#include "collector/sampled_counts/kept_descriptor.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>

#include "collector/system/memory.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {
namespace {

std::atomic<uint64_t> descriptors_kept;

/// The event at each kept number, for a forked child to close.
constexpr size_t kMostNumbers = 32768;
alignas(kLargeGlobal) std::atomic<uint64_t> kept_events[kMostNumbers];
std::atomic<int> lowest_kept{INT32_MAX}, highest_kept;

bool is_event(long number, uint64_t id) noexcept {
    uint64_t found = 0;
    return raw_call(SYS_ioctl, number, PERF_EVENT_IOC_ID, &found) == 0 && found == id;
}

/// A copy with a high number, or a negative number. We take at most a quarter of what the program may open.
long copy_high(int opened) noexcept {
    constexpr rlim_t kSmallestLimit = 64;
    // Higher numbers would only make the table larger, and with it every fork slower.
    constexpr rlim_t kHighEnough = 4096;
    rlimit limit{};
    raw_call(SYS_prlimit64, 0, RLIMIT_NOFILE, nullptr, &limit);
    if (limit.rlim_cur < kSmallestLimit || descriptors_kept >= limit.rlim_cur / 4) return -1;
    return raw_call(SYS_fcntl, opened, F_DUPFD_CLOEXEC, std::min(limit.rlim_cur / 4 * 3, kHighEnough));
}

}  // namespace

bool KeptDescriptor::keep(int opened) noexcept {
    // Another thread may already have closed that number and opened something of its own.
    if (raw_call(SYS_ioctl, opened, PERF_EVENT_IOC_ID, &id_) != 0) return false;
    const long high = copy_high(opened);
    if (is_event(opened, id_)) raw_call(SYS_close, opened);
    if (high >= static_cast<long>(kMostNumbers)) raw_call(SYS_close, high);
    if (high < 0 || high >= static_cast<long>(kMostNumbers)) return false;
    number_ = static_cast<int>(high);
    kept_events[number_] = id_;
    for (int seen = lowest_kept; number_ < seen;) lowest_kept.compare_exchange_weak(seen, number_);
    for (int seen = highest_kept; number_ > seen;) highest_kept.compare_exchange_weak(seen, number_);
    ++descriptors_kept;
    return true;
}

int KeptDescriptor::checked() const noexcept { return kept() && is_event(number_, id_) ? number_ : -1; }

void KeptDescriptor::close() noexcept {
    if (!kept()) return;
    uint64_t ours = id_;
    kept_events[number_].compare_exchange_strong(ours, 0);
    if (checked() >= 0) raw_call(SYS_close, number_);
    --descriptors_kept;
    number_ = 0;
}

void KeptDescriptor::close_all_after_fork() noexcept {
    for (int number = lowest_kept; descriptors_kept > 0 && number <= highest_kept; ++number) {
        const uint64_t id = kept_events[number].exchange(0);
        if (id != 0 && is_event(number, id)) raw_call(SYS_close, number);
    }
    descriptors_kept = 0;
}

}  // namespace strobo::collector
