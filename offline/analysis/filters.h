#pragma once
// What the user asked to see, and which threads and costs that leaves.

#include <optional>
#include <string>
#include <vector>

#include "offline/profile/profile.h"
#include "offline/table/table.h"

namespace strobo::analysis {

/// As the user typed them. An empty one selects everything.
struct Filters {
    std::string ranks;       ///< "0-3,100"
    std::string threads;     ///< OpenMP numbers, thread ids, names and "main", with commas between.
    std::string function;    ///< Stacks that hold a function of this name.
    std::string module;      ///< Costs whose innermost frame is in this module.
    std::string region;      ///< Costs in a region of this name, or in one inside it.
    std::string time_range;  ///< "FROM:TO" in seconds since the run's start; either may be left out.
    std::string event;       ///< The metric, if it isn't time.
    std::string clock;       ///< "cpu" or "wall"; by default, the one that the run was profiled with.
    bool launchers = false;  ///< Keep mpirun and its like.
    bool fold_inlined = false;
    bool over_threads = false;  ///< Look for imbalance among threads, even where there are ranks.
    std::string step;           ///< A number, from 0.
    bool deltas = false;        ///< Place the counts that have no overflows by the deltas between timer samples.
    bool own = false;           ///< Charge libraries to the nearest function of the user's.
    bool offsets = false;       ///< Keep the unnamed functions of stripped libraries apart from the exported ones.
    bool native = false;        ///< Show the interpreter's own functions among Python's.
    bool by_line = false;       ///< Rows are lines, so what is shared among those of one function is guessed too.
    bool all_amounts = false;   ///< Show every amount, and not only the one that is the metric.
    bool loops = false;         ///< Show loops as frames.
    std::string activities;     ///< Their names and "waiting", with commas between.

    bool operator==(const Filters&) const = default;
};

/// Indexes into the profile's threads, by step, then by rank and then by process. Throws if a filter matches none.
std::vector<uint32_t> chosen_threads(const profile::Profile& profile, const Filters& filters);

/// The filters that keep only some of a thread's costs: those by function, module, region, activity and time.
class CostFilter {
public:
    CostFilter() = default;
    /// Throws if a filter is malformed or names something that the profile doesn't have.
    CostFilter(const profile::Profile& profile, const Filters& filters);

    [[nodiscard]] bool by_place() const { return !nodes_.empty() || !regions_.empty() || !on_cpu_.empty(); }
    /// Whether it looks at a cost's callers, region or activity, which an overflow does not record.
    [[nodiscard]] bool by_context() const { return by_callers_ || !regions_.empty() || !on_cpu_.empty(); }
    [[nodiscard]] bool by_time() const { return seconds_.has_value(); }

    [[nodiscard]] bool keeps_place(const profile::Cost& cost) const {
        return (nodes_.empty() || nodes_[cost.node]) && (regions_.empty() || regions_[cost.region]) &&
               (on_cpu_.empty() || (cost.metric == profile::kOffCpuTime ? off_cpu_ : on_cpu_)[cost.activity]);
    }
    /// The part of the cost's slice that lies in the time range.
    [[nodiscard]] double share_in_time_range(const profile::Thread& thread, const profile::Cost& cost) const;

private:
    std::vector<bool> nodes_, regions_;   ///< Those that are kept. Each is empty without its filter.
    std::vector<bool> on_cpu_, off_cpu_;  ///< The same for activities.
    bool by_callers_ = false;
    std::optional<table::Interval> seconds_;
};

}  // namespace strobo::analysis
