#pragma once
// How many ranks and threads worked side by side in a run. docs/tasks/scaling.md has the rules.

#include <string>
#include <vector>

#include "offline/analysis/selection.h"

namespace strobo::diff {

/// Threads of one rank that ran one after another, and so count as one. A program that starts two new threads for each
/// iteration has three lanes: two for those, and one for its main thread.
struct Lane {
    std::optional<uint32_t> rank;
    std::vector<uint32_t> threads;
    bool has_main_thread = false;
};

/// Of the selected threads, by rank. Helper threads are left out.
std::vector<Lane> lanes_of(const analysis::Selection& selection);

struct JobSize {
    size_t ranks = 0;    ///< Of its largest step. 0 for a run without ranks.
    size_t threads = 1;  ///< Those that work, in a typical rank.

    /// A run without ranks is as large as one with a single rank.
    [[nodiscard]] size_t counted_ranks() const { return std::max<size_t>(ranks, 1); }
    [[nodiscard]] size_t workers() const { return counted_ranks() * threads; }
    [[nodiscard]] auto operator<=>(const JobSize& other) const {
        return std::pair(workers(), counted_ranks()) <=> std::pair(other.workers(), other.counted_ranks());
    }
    [[nodiscard]] bool operator==(const JobSize& other) const { return std::is_eq(*this <=> other); }
    /// "4 ranks", "2 threads" or "4 ranks of 2 threads".
    [[nodiscard]] std::string label() const;
};

/// For JobSize::threads.
size_t working_threads(const analysis::Selection& selection, const std::vector<Lane>& lanes);

}  // namespace strobo::diff
