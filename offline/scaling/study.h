#pragma once
// Runs of one program at several sizes, row by row. docs/tasks/scaling.md has the method.

#include "offline/diff/efficiency.h"

namespace strobo::scaling {

/// The runs that have the same ranks and threads.
struct Size {
    diff::JobSize job;
    std::vector<std::string> profiles;
    std::string command;
    double queued_seconds = 0;  ///< For a CPU, on the thread that queued longest.
};

/// A function, a module, a kind of code, or the job.
struct Curve {
    std::string name, module;
    std::vector<diff::Scaled> points;  ///< By size, each against the smallest.

    [[nodiscard]] diff::Limit limit() const { return points.back().limit; }
};

struct Study {
    std::vector<Size> sizes;  ///< From the smallest.
    Curve job;
    /// Those that stop scaling, by the seconds that they lose, and then the rest, by their seconds at the largest size.
    std::vector<Curve> rows;
    std::string by;
    bool per_rank = false, wall_clock = false;
    bool job_is_elapsed = true;  ///< Or else it is the time that the filters select.
    std::vector<std::string> warnings;

    /// The speed-up of a perfect job at that size.
    [[nodiscard]] double ideal_speedup(size_t size) const {
        return static_cast<double>(sizes[size].job.workers()) / static_cast<double>(sizes.front().job.workers());
    }
    /// In weak scaling, it allows for the larger problem.
    [[nodiscard]] std::optional<double> speedup(const Curve& curve, size_t size) const {
        const auto efficiency = curve.points[size].efficiency();
        return efficiency ? std::optional(*efficiency * ideal_speedup(size)) : std::nullopt;
    }
    /// "4", or "4x2" for 4 ranks of 2 threads where the runs have several of both.
    [[nodiscard]] std::string short_label(size_t size) const;
    /// What those labels count: "ranks", "threads" or "ranks x threads".
    [[nodiscard]] const char* axis() const;
};

/// The runs may be in any order. Throws if they are all of one size, or of different programs.
Study study_of(const std::vector<diff::RunCosts>& runs, bool per_rank);

}  // namespace strobo::scaling
