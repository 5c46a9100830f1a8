#pragma once
// The part of a profile that the user asked about. Views and exports read costs through a Selection, never directly,
// so that every filter works with each of them.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "offline/analysis/tally.h"
#include "offline/profile/profile.h"

namespace strobo::analysis {

/// Time on and off the CPU, without helper threads' sleep.
constexpr profile::Metric kWallTime = 255;

constexpr bool is_event(profile::Metric metric) { return metric >= profile::kFirstEvent && metric != kWallTime; }
constexpr profile::Metric event_metric(size_t event) {
    return static_cast<profile::Metric>(profile::kFirstEvent + event);
}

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
};

/// A selected cost.
struct Charge {
    Tally tally;
    profile::NodeId node;
    uint16_t slice, region;
    profile::Activity activity;
};

/// An overflow has an address but no stack.
enum class Stacks : uint8_t {
    /// Its node hangs under the stackless root. Right for self figures and lines.
    as_recorded,
    /// A function's overflows are shared among the thread's timer samples in that function, which lend their node,
    /// slice and region. For totals, trees and flame graphs.
    estimated,
};

class Selection {
public:
    /// Throws if a filter is malformed or names something that the profile doesn't have.
    explicit Selection(profile::Profile profile, Filters filters = {});

    /// With `fold_inlined`, neither a charge's node nor any of its ancestors is inlined. Every rank has a step. With
    /// a step selected, the run's command, launcher, size and missing ranks are that step's.
    [[nodiscard]] const profile::Profile& profile() const { return profile_; }
    [[nodiscard]] const Filters& filters() const { return filters_; }
    /// Indexes into the profile's threads, by step, then by rank and then by process.
    [[nodiscard]] const std::vector<uint32_t>& threads() const { return threads_; }

    /// The steps that have a selected thread, in order.
    [[nodiscard]] const std::vector<uint32_t>& steps() const { return steps_; }
    /// False if the profile has ranks but doesn't tell their launches apart, so that they count as one step.
    [[nodiscard]] bool knows_steps() const { return knows_steps_; }
    /// The elapsed time of the step that was selected, or else of the run.
    [[nodiscard]] double elapsed_seconds() const;

    /// What the user means by time: kCpuTime or kWallTime.
    [[nodiscard]] profile::Metric time() const { return time_; }
    /// What views rank by: `time()` or an event.
    [[nodiscard]] profile::Metric metric() const { return metric_; }
    /// `time()`, and then each event that has a count for places in code.
    [[nodiscard]] std::vector<profile::Metric> metrics() const;
    /// The same, with the events that are only totals.
    [[nodiscard]] std::vector<profile::Metric> counted_metrics() const;
    /// Whether it is an event that only deltas could place, which the user has not asked for. Its charges then have the
    /// right thread and time, but their other places mean nothing.
    [[nodiscard]] bool is_total_only(profile::Metric metric) const;
    /// The same for one thread. If others have overflows, all of this one's count is unattributed.
    [[nodiscard]] bool is_total_only(profile::Metric metric, uint32_t thread) const;
    /// False if it is only a total, and a filter picks places in code.
    [[nodiscard]] bool knows_sum(profile::Metric metric) const;
    /// Throws, naming --deltas, if it is only a total.
    void require_places(profile::Metric metric) const;
    [[noreturn]] void refuse_places(profile::Metric metric) const;
    /// "CPU time", "wall time", "off-CPU time" or the event's name.
    [[nodiscard]] std::string name_of(profile::Metric metric) const;
    /// Whether Stacks::estimated differs from what was recorded.
    [[nodiscard]] bool estimates_stacks(profile::Metric metric) const;
    /// Whether a filter leaves out some of a selected thread's costs.
    [[nodiscard]] bool filters_costs() const;
    /// Whether one does so by their place in code, and not only by their time.
    [[nodiscard]] bool filters_places() const;

    /// Time off the CPU is measured, not sampled: its charges have no samples. Safe to call from several threads.
    [[nodiscard]] std::vector<Charge> charges(uint32_t thread, profile::Metric metric,
                                              Stacks stacks = Stacks::estimated) const;
    /// The sum over the selected threads, as if no filter left out any of their costs.
    [[nodiscard]] Tally unfiltered(profile::Metric metric) const;

    [[nodiscard]] profile::FunctionId function_of(profile::NodeId node) const {
        return profile_.locations[profile_.nodes[node].location].function;
    }
    [[nodiscard]] profile::NodeId root_of(profile::NodeId node) const { return roots_[node]; }
    [[nodiscard]] std::optional<profile::NodeId> start_up_node() const { return start_up_; }

private:
    void find_attributions();
    void set_deltas_aside();
    void tell_activities_from_compute();
    [[nodiscard]] double share_in_time_range(const profile::Thread& thread, const profile::Cost& cost) const;
    /// A count that is unattributed is unseen.
    [[nodiscard]] Tally whole_tally_of(const profile::Cost& cost) const;
    [[nodiscard]] bool keeps_place(const profile::Cost& cost) const;
    [[nodiscard]] bool is_overflow(const profile::Cost& cost) const;
    /// Tells a function apart from its inlined copies in other functions.
    [[nodiscard]] uint64_t code_of(profile::NodeId node) const;
    void add_overflows(const profile::Thread& thread, profile::Metric metric, Stacks stacks,
                       std::vector<Charge>& charges) const;

    profile::Profile profile_;
    Filters filters_;
    std::vector<uint32_t> threads_, steps_;
    bool knows_steps_ = true;
    profile::Metric time_ = profile::kCpuTime, metric_ = profile::kCpuTime;
    std::optional<profile::NodeId> unattributed_, start_up_;
    std::vector<profile::NodeId> roots_;
    std::vector<profile::FunctionId> hosts_;        ///< By node: its function, or the one that it was inlined into.
    std::vector<bool> has_overflows_, total_only_;  ///< By event.
    std::set<std::pair<profile::Metric, uint32_t>> threads_set_aside_;
    /// Each is empty without its filter.
    std::vector<bool> stacks_kept_, functions_kept_, regions_kept_;
    std::optional<Interval> seconds_kept_;
};

}  // namespace strobo::analysis
