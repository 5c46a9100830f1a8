#include "offline/views/sheet.h"

#include "offline/analysis/code_split.h"

namespace strobo::views {

Sheet::Sheet(const Subject& subject, std::vector<uint32_t> groups) : subject_(subject), groups_(std::move(groups)) {
    view_.table.rows.resize(groups_.size());
}

void Sheet::add(table::Column column, const CellOf& cell_of) {
    view_.table.columns.push_back(std::move(column));
    for (size_t row = 0; row < groups_.size(); ++row) view_.table.rows[row].push_back(cell_of(groups_[row]));
}

void Sheet::mark_telling() { view_.telling.push_back(view_.table.columns.size() - 1); }

void Sheet::add_footnote(const std::string& text) { view_.footnotes.push_back(text); }

View Sheet::finish(View::Keep keep) && {
    view_.keep = keep;
    return std::move(view_);
}

std::string share_note(const analysis::Selection& selection, profile::MetricId metric) {
    return "Shares are of " + analysis::share_base_label(selection, metric) + ".";
}

double margin_of(const analysis::Tally& part, const analysis::Tally& whole) {
    return analysis::margin_of(part.value, analysis::interval_of(part, whole));
}

table::Interval interval_led_by(const analysis::Sums& sums, Lead lead, uint32_t group, const analysis::Tally& whole) {
    return lead == Lead::total ? sums.total_interval(group, whole) : analysis::interval_of(sums.self[group], whole);
}

double margin_led_by(const analysis::Sums& sums, Lead lead, uint32_t group, const analysis::Tally& whole) {
    return analysis::margin_of(led_by(sums, lead)[group].value, interval_led_by(sums, lead, group, whole));
}

}  // namespace strobo::views
