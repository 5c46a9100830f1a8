#pragma once
// How each row scales from a smaller job to a larger one, and which rows hold the job back.

#include "offline/diff/matching.h"

namespace strobo::diff {

/// Why a row clearly fails to scale.
enum class Limit : uint8_t {
    none,
    serial,     ///< One rank or thread does nearly all of it.
    imbalance,  ///< Most of the loss would go if it were shared evenly.
    more_work,  ///< Its sum over the ranks and threads grows.
    waiting,    ///< Even the busiest rank or thread waits in it, and no other's work accounts for that.
};

struct Scaled {
    double seconds = 0;        ///< In the larger job, by its slowest rank or thread.
    double ideal_seconds = 0;  ///< What perfect scaling would have given.
    double mean_seconds = 0;   ///< Its work, over all of the larger job's workers.
    /// Beyond the ideal, without the waiting that other rows account for.
    double lost_seconds = 0;
    bool tested = false;  ///< False for a row with too few samples for any figure but its seconds.
    bool in_doubt =
        false;  ///< One of the runs has so much unattributed time that the row's seconds may be far too low.
    Limit limit = Limit::none;

    [[nodiscard]] std::optional<double> efficiency() const {
        return tested && !in_doubt && seconds > 0 ? std::optional(ideal_seconds / seconds) : std::nullopt;
    }
};

/// Repeats of one job.
struct Repeats {
    JobSize size;
    std::vector<size_t> runs;  ///< As Matches numbers them.
};

/// What the problem's size is in proportion to.
enum class Growth : uint8_t { none, ranks, workers };

/// With `per_rank`, the problem grows with the ranks, or with the threads where the ranks are the same.
constexpr Growth growth_of(bool per_rank, bool ranks_differ) {
    if (!per_rank) return Growth::none;
    return ranks_differ ? Growth::ranks : Growth::workers;
}

/// By row, with a last one for the job.
std::vector<Scaled> scale(const Matches& matches, const Repeats& small, const Repeats& large, Growth growth);

}  // namespace strobo::diff
