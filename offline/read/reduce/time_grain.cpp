#include "offline/read/reduce/time_grain.h"

#include <algorithm>

#include "offline/profile/builder.h"
#include "offline/profile/high_water_mark.h"
#include "offline/profile/small_run.h"
#include "offline/read/slices.h"

namespace strobo::read {

using format::Slices;

TimeGrain TimeGrain::totals_only() {
    TimeGrain grain;
    grain.width_ = kEndless;
    return grain;
}

TimeGrain TimeGrain::needed(const Needs& needs, size_t processes, const profile::Process& process,
                            const profile::Thread& thread, bool may_be_in_pool) {
    if (!needs.selects_rank(process.rank) || !needs.selects_thread(thread)) return totals_only();
    if (may_be_in_pool && (needs.compares_threads_of_ranks || !process.rank)) return {};

    TimeGrain grain;
    if (needs.from > 0) grain.low_ = slice_at(needs.from) + 1;
    if (std::isfinite(needs.to)) grain.high_ = slice_at(needs.to);
    if (needs.slices_if_small && profile::is_small_run(processes, thread.end) &&
        profile::is_early_in_team(thread.openmp_number))
        return grain;
    if (needs.time == Needs::Time::totals) grain.width_ = kEndless;
    if (needs.time != Needs::Time::coarse) return grain;

    constexpr size_t kFewestStretches = 16;
    const uint16_t first = slice_at(needs.from);
    const uint16_t last = std::max(slice_at(std::min(thread.end, needs.to)), first);
    const size_t room = needs.timeline_cells / std::max<size_t>(processes, 1);
    // A timeline that may show a part of the run takes finer slices than one of all of it.
    if (size_t{4} * (last + 1 - first) <= room) return grain;
    // Slices double in width, so that each lies wholly in one of these stretches.
    grain.width_ = Slices::start_of(last + 1) - Slices::start_of(last);
    const uint64_t length = Slices::start_of(last + 1) - Slices::start_of(first);
    while (length / grain.width_ > std::max(room, kFewestStretches)) grain.width_ *= 2;
    return grain;
}

uint16_t TimeGrain::slice_for(uint16_t slice) const {
    // The slices that hold the ends of the range count in part, and so stay apart.
    if (slice + 1 == low_ || slice == high_) return slice;
    if (slice < low_) return 0;
    if (slice > high_) return high_ + 1;
    if (width_ == 0) return slice;
    return std::max<uint16_t>(low_, Slices::at(Slices::start_of(slice) / width_ * width_));
}

void TimeGrain::apply(std::vector<profile::Cost>& costs, std::span<const profile::Metric> metrics) const {
    if (!keeps_all()) {
        for (profile::Cost& cost : costs) {
            if (metrics[cost.metric].combine != profile::Combine::peak) cost.slice = slice_for(cost.slice);
        }
    }
    profile::compact(costs);
    if (const auto resident = std::ranges::find_if(metrics, profile::is_resident_memory);
        resident != metrics.end() && keeps_none())
        profile::thin_resident_memory(costs, static_cast<profile::MetricId>(resident - metrics.begin()));
}

bool may_have_pool(std::span<const profile::Thread> threads) {
    return threads.size() > 1 && std::ranges::any_of(threads, [](const auto& thread) { return !thread.openmp_number; });
}

}  // namespace strobo::read
