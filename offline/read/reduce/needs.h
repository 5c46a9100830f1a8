#pragma once
// What a report needs of a run. A reader leaves out the rest as it goes, and the report's figures stay the same.

#include <cmath>
#include <functional>

#include "offline/profile/profile.h"

namespace strobo::read {

/// By default, everything.
struct Needs {
    enum class Time : uint8_t {
        totals,  ///< Only whether a cost lies in the range.
        /// Equal stretches of time for each rank or thread, as many as a timeline can show. Small runs keep every
        /// slice.
        coarse,
        slices,
    };
    Time time = Time::slices;
    /// For Time::totals: whether a profile::is_small_run keeps its slices all the same.
    bool slices_if_small = false;
    /// For Time::coarse: the most stretches, over all selected processes. Each has room for 16 at least.
    size_t timeline_cells = 640'000;
    /// In seconds since the run's start. Costs outside this range keep only their sums.
    double from = 0, to = INFINITY;
    /// Whether the threads of a rank may be compared. Which of them form a pool is told by when they worked.
    bool compares_threads_of_ranks = true;

    /// The others' costs count only in the figures of the whole run. Any thread may call these.
    std::function<bool(std::optional<uint32_t> rank)> selects_rank = [](auto) { return true; };
    std::function<bool(const profile::Thread&)> selects_thread = [](const auto&) { return true; };

    [[nodiscard]] bool has_range() const { return from > 0 || std::isfinite(to); }
};

}  // namespace strobo::read
