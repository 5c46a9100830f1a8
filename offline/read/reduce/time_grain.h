#pragma once

#include <span>

#include "offline/read/reduce/needs.h"

namespace strobo::read {

/// Which slices of the run's time one thread keeps apart. By default, all of them.
class TimeGrain {
public:
    static TimeGrain totals_only();
    /// For a thread of `process`, whose times count from the run's start. `processes` is how many are selected.
    static TimeGrain needed(const Needs& needs, size_t processes, const profile::Process& process,
                            const profile::Thread& thread, bool may_be_in_pool);

    /// The slice that stands for this one.
    [[nodiscard]] uint16_t slice_for(uint16_t slice) const;
    [[nodiscard]] bool keeps_all() const { return width_ == 0 && low_ == 0 && high_ == kNoSlice; }
    [[nodiscard]] bool keeps_none() const { return width_ == kEndless && low_ == 0 && high_ == kNoSlice; }
    /// The length of the equal stretches in nanoseconds, or 0 if there are none.
    [[nodiscard]] uint64_t stretch() const { return width_ == kEndless ? 0 : width_; }

    /// Joins and compacts the costs. Levels, such as the memory held, keep their slices.
    void apply(std::vector<profile::Cost>& costs, std::span<const profile::Metric> metrics) const;

private:
    static constexpr uint16_t kNoSlice = UINT16_MAX;
    static constexpr uint64_t kEndless = UINT64_MAX;

    /// The slices from `low_` up to `high_` lie wholly in the range, and are joined into stretches of this width.
    uint16_t low_ = 0, high_ = kNoSlice;
    uint64_t width_ = 0;
};

/// Whether analysis may look for a pool among the threads of one process. An OpenMP team needs no looking for.
bool may_have_pool(std::span<const profile::Thread> threads);

}  // namespace strobo::read
