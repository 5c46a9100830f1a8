#pragma once
// The part of a profile that the user asked about. Views and exports read costs through a Selection, never directly,
// so that every filter works with each of them.

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "offline/analysis/filters.h"
#include "offline/analysis/shown_tree.h"
#include "offline/analysis/tally.h"
#include "offline/profile/profile.h"

namespace strobo::analysis {

/// A selected cost.
struct Charge {
    Tally tally;
    profile::NodeId node;  ///< One that is shown: see Selection::holder_of.
    uint16_t slice, region;
    profile::ActivityId activity;
    profile::CodeKind kind = profile::CodeKind::other;  ///< Of the code that ran, whichever node holds the charge.
    profile::LabelId label = 0;
};

/// An overflow has an address but no stack.
enum class Stacks : uint8_t {
    /// Its node hangs under the stackless root. Right for self figures and lines.
    as_recorded,
    /// A function's overflows are shared out among the thread's timer samples in that function, and take their
    /// node, slice and region. For totals, trees and flame graphs.
    estimated,
};

class Selection {
public:
    /// Throws if a filter is malformed or names something that the profile doesn't have.
    explicit Selection(profile::Profile profile, Filters filters = {});

    /// The same selection, whose charges stay on the nodes where they were recorded. What a report finds out about the
    /// run starts from this, so that it doesn't depend on how the table is shown. Both of these share the profile.
    [[nodiscard]] Selection as_recorded() const;
    /// The same selection, as with --own.
    [[nodiscard]] Selection by_own_code() const;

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
    [[nodiscard]] profile::MetricId time() const { return time_; }
    /// What views rank by: `time()` or an event.
    [[nodiscard]] profile::MetricId metric() const { return metric_; }
    [[nodiscard]] const profile::Metric& about(profile::MetricId metric) const { return profile_.metrics[metric]; }
    [[nodiscard]] bool is_event(profile::MetricId metric) const { return !about(metric).is_clock(); }
    /// The events that ordinary views show: all but the amounts that were not asked for.
    [[nodiscard]] std::vector<profile::MetricId> events() const;
    /// `time()`, and then each of those that has a count for places in code.
    [[nodiscard]] std::vector<profile::MetricId> metrics() const;
    /// The same, with the events that are only totals.
    [[nodiscard]] std::vector<profile::MetricId> counted_metrics() const;
    /// Whether it is an event that only deltas could place, which the user has not asked for. Its charges then have the
    /// right thread and time, but their other places mean nothing.
    [[nodiscard]] bool is_total_only(profile::MetricId metric) const;
    /// The same for one thread. If others have overflows, all of this one's count is unattributed.
    [[nodiscard]] bool is_total_only(profile::MetricId metric, uint32_t thread) const;
    /// False if it is only a total, and a filter picks places in code.
    [[nodiscard]] bool knows_sum(profile::MetricId metric) const;
    /// Throws, naming --deltas, if it is only a total.
    void require_places(profile::MetricId metric) const;
    [[noreturn]] void refuse_places(profile::MetricId metric) const;
    [[nodiscard]] const std::string& name_of(profile::MetricId metric) const { return about(metric).name; }
    /// Whether Stacks::estimated differs from what was recorded.
    [[nodiscard]] bool estimates_stacks(profile::MetricId metric) const { return has_overflows_[metric]; }
    /// Whether a filter leaves out some of a selected thread's costs.
    [[nodiscard]] bool filters_costs() const { return filter_.by_place() || filter_.by_time(); }
    /// Whether one does so by their place in code, and not only by their time.
    [[nodiscard]] bool filters_places() const { return filter_.by_place(); }

    /// The thread's part of the selection's figure, so the charges of all selected threads add up to that. Of a metric
    /// that combines by peak, they are those at the selection's peak. Time off the CPU is measured, not sampled: its
    /// charges have no samples. Safe to call from several threads.
    [[nodiscard]] std::vector<Charge> charges(uint32_t thread, profile::MetricId metric,
                                              Stacks stacks = Stacks::estimated) const;
    /// Of a metric that combines by peak: the charges of every moment, as recorded.
    [[nodiscard]] std::vector<Charge> levels(uint32_t thread, profile::MetricId metric) const {
        return charges_at(std::nullopt, thread, metric, Stacks::as_recorded);
    }
    /// Visits the charges, as recorded, that add up to the figure of these threads alone, such as one rank's. Of a
    /// metric that combines by peak, they are those at these threads' own peak.
    template <class Visit>
    void visit_own_charges(std::span<const uint32_t> threads, profile::MetricId metric, const Visit& visit) const {
        const std::optional<Moment> peak = peak_of(threads, metric);
        for (const uint32_t thread : threads) {
            for (const Charge& charge : charges_at(peak, thread, metric, Stacks::as_recorded)) visit(charge);
        }
    }
    /// The figure of an event on these threads alone. It is exact unless a filter leaves out costs.
    [[nodiscard]] Tally figure_of(std::span<const uint32_t> threads, profile::MetricId event) const;
    /// The selection's figure, as if no filter left out any of its threads' costs.
    [[nodiscard]] Tally unfiltered(profile::MetricId metric) const;

    [[nodiscard]] profile::FunctionId function_of(profile::NodeId node) const {
        return profile_.frame_at(node).function;
    }
    /// The node that tables show for a recorded one: itself, the exported function of a stripped library, or with --own
    /// the nearest function of the user's. `as_recorded()` gives the same answer.
    [[nodiscard]] profile::NodeId holder_of(profile::NodeId node) const { return shown_->holder_of(node); }
    /// Its function, or the Python function that this part of the interpreter was running.
    [[nodiscard]] profile::FunctionId function_at_work(profile::NodeId node) const {
        const bool runs_python =
            kind_of(node) == profile::CodeKind::interpreter && profile_.function_at(holder_of(node)).interpreted;
        return function_of(runs_python ? holder_of(node) : node);
    }
    /// Its caller in the tree that the charges are in.
    [[nodiscard]] profile::NodeId parent_of(profile::NodeId node) const {
        return moves_charges_ ? shown_->parent_of(profile_, node) : profile_.nodes[node].parent;
    }
    /// The kind of code that a recorded node's own time counts as.
    [[nodiscard]] profile::CodeKind kind_of(profile::NodeId node) const { return kinds_[node]; }
    [[nodiscard]] profile::NodeId root_of(profile::NodeId node) const { return roots_[node]; }
    [[nodiscard]] std::optional<profile::NodeId> start_up_node() const { return start_up_; }
    /// Whether it is a part of Thread::collector_seconds, and so its process's cost and not its thread's.
    [[nodiscard]] bool is_of_process(const Charge& charge) const {
        return charge.node == collector_ && charge.tally.samples == 0;
    }

private:
    /// One slice of time in one process.
    struct Moment {
        uint32_t process;
        uint16_t slice;
        auto operator<=>(const Moment&) const = default;
    };

    // selection.cpp prepares the profile.
    void leave_out_costs_of_processes();
    void find_attributions();
    void set_deltas_aside();
    void tell_activities_from_compute();

    // charges.cpp turns its costs into charges.
    /// Missing for a metric that combines by sum, or that has no selected cost on these threads.
    [[nodiscard]] std::optional<Moment> peak_of(std::span<const uint32_t> threads, profile::MetricId metric) const;
    /// Those of all times if there is no `moment`.
    [[nodiscard]] std::vector<Charge> charges_at(std::optional<Moment> moment, uint32_t thread,
                                                 profile::MetricId metric, Stacks stacks) const;
    [[nodiscard]] Tally tally_of(const profile::Thread& thread, const profile::Cost& cost) const;
    [[nodiscard]] Charge charge_at(const profile::Cost& place, const Tally& tally) const;
    /// Whether an overflow at this node needs callers before it can be shown.
    [[nodiscard]] bool lacks_holder(profile::NodeId node) const { return moves_charges_ && shown_->lacks_holder(node); }
    [[nodiscard]] bool is_overflow(const profile::Cost& cost) const;
    void add_overflows(const profile::Thread& thread, profile::MetricId metric, Stacks stacks,
                       std::vector<Charge>& charges) const;

    std::shared_ptr<profile::Profile> shared_profile_;  ///< Only the constructor changes it.
    profile::Profile& profile_;
    std::shared_ptr<const ShownTree> shown_;
    bool moves_charges_ = true;
    std::vector<profile::CodeKind> kinds_;  ///< By node.
    Filters filters_;
    std::vector<uint32_t> threads_, steps_;
    bool knows_steps_ = true;
    profile::MetricId time_ = profile::kCpuTime, metric_ = profile::kCpuTime;
    std::optional<profile::MetricId> held_;
    std::optional<profile::NodeId> unattributed_, start_up_, collector_;
    std::vector<profile::NodeId> roots_;
    std::vector<profile::FunctionId> hosts_;        ///< By node: its function, or the one that it was inlined into.
    std::vector<bool> has_overflows_, total_only_;  ///< By metric.
    std::vector<std::optional<Moment>> peaks_;      ///< By metric.
    std::set<std::pair<profile::MetricId, uint32_t>> threads_set_aside_;
    CostFilter filter_;
};

}  // namespace strobo::analysis
