#pragma once
// Whether a figure changed between two sets of runs. docs/tasks/diff.md has the method.

#include <span>
#include <vector>

#include "offline/table/table.h"

namespace strobo::diff {

/// A figure in one run.
struct Reading {
    double value = 0;
    double variance = 0;  ///< From sampling alone.
    double samples = 0;
    double sample_weight = 0;           ///< What one more sample would have added.
    double may_lose = 0, may_gain = 0;  ///< By guesses that were wrong.
};

/// One figure in every run.
struct Series {
    std::vector<Reading> before, after;
};

enum class Verdict : uint8_t { unclear, more, less };

struct Change {
    double before = 0, after = 0;  ///< Means over the runs.
    table::Interval interval;      ///< Of `after - before`.
    Verdict verdict = Verdict::unclear;
    bool tested = false;  ///< False for a figure with too few samples for any verdict.
    bool known = true;    ///< False for a figure that was not measured. The rest then means nothing.
};

struct Standard {
    /// The chance that any of a family's figures is called changed when none did.
    double false_alarms = 0;
    /// A change below this share of `before` stays unclear.
    double least_change = 0;
};

/// Judges the figures as one family. Every series has the same runs, and at least one a side.
std::vector<Change> judge(std::span<const Series> family, const Standard& standard);

}  // namespace strobo::diff
