#pragma once
// Two sets of runs, function by function.

#include <optional>

#include "offline/diff/efficiency.h"

namespace strobo::diff {

struct Options {
    /// Compare each rank's mean, for runs whose problem grows with the number of ranks.
    bool per_rank = false;
    std::string event;  ///< What the verdict, the order and the gate are about, if it isn't time.
    std::optional<double> fail_above_percent;
};

struct Row {
    std::string name, module;
    std::vector<Change> changes;  ///< By the comparison's measures.
    bool unattributed = false;
    /// Where the sides differ in size: the change in time by the slowest rank or thread, and how the row scales.
    std::optional<Change> slowest;
    Scaled scaled;

    /// What the verdict on a measure goes by. Time summed over more threads can grow while the job gets faster.
    [[nodiscard]] const Change& judged(size_t measure) const {
        return measure == 0 && slowest ? *slowest : changes[measure];
    }
};

struct Comparison {
    std::vector<RunCosts> before, after;
    Options options;
    std::vector<Measure> measures;  ///< Time, and then the events that every run counted.
    size_t judged_measure = 0;      ///< The one that `options.event` names.
    double least_change = 0;

    Row total;
    std::vector<Row> functions;         ///< Those with a verdict first, and then by the size of the change.
    std::vector<Row> failures;          ///< Those that fail the gate. The total can be one.
    std::set<std::string> joined_rows;  ///< As in Matches.
    bool fails_by_kill_alone = false;

    [[nodiscard]] bool covers_runs() const { return before.size() + after.size() > 2; }
    [[nodiscard]] bool ranks_differ() const {
        // Steps of several sizes have no one ratio to scale by.
        if (before.front().steps_differ_in_size || after.front().steps_differ_in_size) return false;
        return before.front().size.counted_ranks() != after.front().size.counted_ranks();
    }
    /// Whether that side has a run that was killed. If all runs were, that is how the program is ended.
    [[nodiscard]] bool is_cut_short(const std::vector<RunCosts>& side) const;
    /// Whether they differ in their ranks or in their threads.
    [[nodiscard]] bool sizes_differ() const;
    /// Those before, and then those after.
    [[nodiscard]] Runs runs() const;
    /// What a row stands for.
    [[nodiscard]] const std::string& by() const { return before.front().by; }
};

/// Each side has at least one run. Throws if the runs can't be compared.
Comparison compare(std::vector<RunCosts> before, std::vector<RunCosts> after, const Options& options);

}  // namespace strobo::diff
