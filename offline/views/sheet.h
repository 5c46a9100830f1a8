#pragma once
// Builds a view's table a column at a time.

#include <functional>
#include <span>

#include "offline/analysis/breakdown.h"
#include "offline/views/view.h"

namespace strobo::views {

/// table::Column::dispensable for each kind of column: a narrow terminal loses the highest first.
/// Several events, or metrics, count up from theirs.
enum Dispensable : int {
    derived_metric = 100,
    busy_event = 200,
    spread = table::kLuxury,
    context = 400,
    quiet_event = 500,
    detail = table::kDetail,
    event_margin = 700,
};

constexpr char kByDeltasNote[] = "* Placed by timer samples: right only for functions that outlast a period.";
constexpr char kEstimatedNote[] = "~ Estimated: a function's count is shared among its callers as its time is.";

class Sheet {
public:
    using CellOf = std::function<table::Cell(uint32_t group)>;

    /// A row for each of `groups`, in that order.
    Sheet(const Subject& subject, std::vector<uint32_t> groups);

    [[nodiscard]] const analysis::Selection& selection() const { return selection_; }

    void add(table::Column column, const CellOf& cell_of);
    /// Makes the column added last one of View::telling.
    void mark_telling();
    void add_footnote(const std::string& text);

    /// Whether a sampled table's text shows each row's own costs, or those with its callees'.
    enum class Lead : uint8_t { self, total };
    /// Time and shares, with intervals. `sums` is as analysis::all_sums gives it.
    void add_times(std::span<const analysis::Sums> sums, Lead lead);
    /// Counts with intervals, and derived metrics.
    void add_events(std::span<const analysis::Sums> sums, Lead lead);

    /// For counts that aren't sampled by the row, such as a thread's.
    using OperandOf = std::function<metrics::Operand(uint32_t group, profile::Metric metric)>;
    void add_counts(const OperandOf& operand_of);
    /// The same for rows that the samples' stacks tell apart, which have no share of an event that is only a total.
    void add_placed_counts(const OperandOf& operand_of);

    [[nodiscard]] View finish(View::Keep keep = View::Keep::first) &&;

private:
    /// A run without stacks has no totals.
    [[nodiscard]] bool knows(Lead figure) const;
    void add_seconds(const analysis::Sums& time, Lead figure, bool shown);
    void add_share(const analysis::Sums& ranking, Lead figure);
    void add_off_cpu(const analysis::Sums& off_cpu, const analysis::Sums& time, Lead lead);
    void add_event(const analysis::Sums& sums, Lead lead);
    void add_count_columns(const OperandOf& operand_of);
    void add_total_only(profile::Metric metric);
    void add_derived(const OperandOf& operand_of, bool placed_by_samples);
    [[nodiscard]] table::Column event_column(profile::Metric metric, Lead lead) const;
    [[nodiscard]] int event_dispensable(profile::Metric metric) const;

    const Subject& subject_;
    const analysis::Selection& selection_;
    std::vector<uint32_t> groups_;
    View view_;
};

/// Those of the selection's ranking metric.
const analysis::Sums& ranking_sums(const analysis::Selection& selection, std::span<const analysis::Sums> sums);
bool has_costs(std::span<const analysis::Sums> sums, uint32_t group);
/// The groups that have any cost, by falling self figure, then by time off the CPU, and then by total.
std::vector<uint32_t> ranked_groups(const analysis::Selection& selection, std::span<const analysis::Sums> sums);
/// 0 to `count` - 1.
std::vector<uint32_t> every_group(size_t count);
/// Missing if `whole` is 0.
table::Cell share_cell(double part, double whole);

}  // namespace strobo::views
