#pragma once
// Builds a view's table a column at a time. The files named *_columns add the columns that several views share.

#include <functional>
#include <span>

#include "offline/views/ranking.h"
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

/// Whether a sampled table's text shows each row's own costs, or those with its callees'.
enum class Lead : uint8_t { self, total };

class Sheet {
public:
    using CellOf = std::function<table::Cell(uint32_t group)>;

    /// A row for each of `groups`, in that order.
    Sheet(const Subject& subject, std::vector<uint32_t> groups);

    [[nodiscard]] const analysis::Selection& selection() const { return subject_.selection; }
    [[nodiscard]] const Subject& subject() const { return subject_; }
    [[nodiscard]] const std::vector<uint32_t>& groups() const { return groups_; }
    /// A run without stacks has no totals.
    [[nodiscard]] bool knows(Lead figure) const { return figure == Lead::self || selection().profile().run.stacks; }
    [[nodiscard]] bool knows(Lead figure, const analysis::Sums& sums, uint32_t group) const {
        return knows(figure) && (figure == Lead::self || !sums.lacks_total(group));
    }
    /// Nothing bounds a total whose callers are estimated.
    [[nodiscard]] bool knows_margin(Lead figure, const analysis::Sums& sums, uint32_t group) const {
        return knows(figure, sums, group) && (figure == Lead::self || !selection().estimates_stacks(sums.metric));
    }

    void add(table::Column column, const CellOf& cell_of);
    /// Makes the column added last one of View::telling.
    void mark_telling();
    /// Makes the column added last one of View::quiet.
    void mark_quiet() { view_.quiet.push_back(view_.table.columns.size() - 1); }
    void add_footnote(const std::string& text);
    void set_leading_rows(size_t rows) { view_.leading_rows = rows; }
    /// Records that the column of this name is blank because the event is only a total.
    void withhold(const std::string& column, profile::MetricId event) { view_.withheld.emplace_back(column, event); }

    [[nodiscard]] View finish(View::Keep keep = View::Keep::first) &&;

private:
    const Subject& subject_;

    std::vector<uint32_t> groups_;
    View view_;
};

inline const std::vector<analysis::Tally>& led_by(const analysis::Sums& sums, Lead lead) {
    return lead == Lead::self ? sums.self : sums.total;
}
/// A column without a heading is only in JSON and CSV.
inline std::string shown_if(bool shown, const std::string& heading) { return shown ? heading : ""; }
inline table::Cell no_cell(uint32_t /*group*/) { return {}; }
/// Missing if `whole` is 0.
inline table::Cell share_cell(double part, double whole) {
    return whole > 0 ? table::Cell{part / whole} : table::Cell{};
}
/// Says under a table what its percentages are of.
std::string share_note(const analysis::Selection& selection, profile::MetricId metric);
/// From the part's figure to the farther end of its interval.
double margin_of(const analysis::Tally& part, const analysis::Tally& whole);
table::Interval interval_led_by(const analysis::Sums& sums, Lead lead, uint32_t group, const analysis::Tally& whole);
double margin_led_by(const analysis::Sums& sums, Lead lead, uint32_t group, const analysis::Tally& whole);

}  // namespace strobo::views
