#include "offline/diff/change_table.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "offline/analysis/units.h"
#include "offline/table/formats.h"
#include "offline/views/function_columns.h"

namespace strobo::diff {
namespace {

using table::Cell;
using table::Unit;
using views::Dispensable;

double growth(const Change& change) { return change.after / change.before - 1; }

const char* note_of(const Measure& measure) { return measure.metric.by_deltas ? views::kByDeltasNote : ""; }

class ChangeTable {
public:
    ChangeTable(const Comparison& comparison, const std::vector<Row>& rows) : comparison_(comparison), rows_(rows) {
        view_.table.rows.resize(rows.size());
    }

    views::View build() && {
        add({"name"}, [](const Row& row) { return row.name; });
        add({"module"}, [](const Row& row) { return views::text_or_missing(row.module); });
        for (size_t measure = 0; measure < comparison_.measures.size(); ++measure) add_data(measure);
        add_judged_text();
        if (comparison_.ranks_differ()) add_means_of_ranks();
        if (comparison_.sizes_differ()) add_scaling();
        for (size_t measure = 0; measure < comparison_.measures.size(); ++measure) {
            if (measure != comparison_.judged_measure) add_other_text(measure);
        }
        add({"", comparison_.by(), Unit::symbol}, [](const Row& row) { return row.name; });
        if (comparison_.by() == "function")
            add({"", "module", Unit::text, "", Dispensable::context}, [](const Row& row) { return row.module; });
        return std::move(view_);
    }

private:
    void add(table::Column column, const std::function<Cell(const Row&)>& cell_of) {
        view_.table.columns.push_back(std::move(column));
        for (size_t row = 0; row < rows_.size(); ++row) view_.table.rows[row].push_back(cell_of(rows_[row]));
    }

    void add(table::Column column, size_t measure, const std::function<Cell(const Change&)>& cell_of) {
        add(std::move(column),
            [&](const Row& row) { return row.changes[measure].known ? cell_of(row.changes[measure]) : Cell{}; });
    }

    void add_judged(table::Column column, size_t measure, const std::function<Cell(const Change&)>& cell_of) {
        add(std::move(column),
            [&](const Row& row) { return row.judged(measure).known ? cell_of(row.judged(measure)) : Cell{}; });
    }

    void add_data(size_t index) {
        const Measure& measure = comparison_.measures[index];
        const auto column = [&](const std::string& of_time, const std::string& of_events, bool interval = false) {
            if (measure.is_time()) return table::Column{.key = of_time, .interval = interval};
            return table::Column{.key = analysis::key_of(measure.metric), .group = of_events, .interval = interval};
        };
        add(column("before_seconds", "before_events"), index, [](const Change& change) { return change.before; });
        add(column("after_seconds", "after_events"), index, [](const Change& change) { return change.after; });
        add(column("change_seconds", "change_events"), index,
            [](const Change& change) { return change.after - change.before; });
        add(column("interval", "event_intervals", true), index, [](const Change& change) { return change.interval; });
        add(column("change_percent", "event_change_percents"), index,
            [](const Change& change) { return change.before > 0 ? 100 * growth(change) : Cell{}; });
        add_judged(column("verdict", "event_verdicts"), index,
                   [&](const Change& change) { return verdict_name(measure, change.verdict); });
    }

    void add_judged_text() {
        const size_t index = comparison_.judged_measure;
        const Measure& measure = comparison_.measures[index];
        const Unit unit = analysis::style_of(measure.metric).cell;
        const std::string suffix = analysis::style_of(measure.metric).suffix;
        const auto with_sign = [&](double value) { return (value > 0 ? "+" : "") + table::cell_text(value, unit); };
        add_judged({"", "before" + suffix, unit}, index, [](const Change& change) { return change.before; });
        add_judged({"", "after" + suffix, unit}, index, [](const Change& change) { return change.after; });
        // The efficiency says the same of time.
        const int dispensable = comparison_.sizes_differ() && index == 0 ? 1 : 0;
        add_judged({.heading = measure.metric.by_deltas ? "change*" : "change",
                    .unit = Unit::change,
                    .dispensable = dispensable,
                    .note = note_of(measure)},
                   index, growth);
        add_judged({"", "interval" + suffix, Unit::number}, index, [&](const Change& change) {
            const auto [low, high] = change.interval;
            return !change.tested                        ? "few samples"
                   : std::isinf(high) && std::isinf(low) ? "unknown"
                   : std::isinf(high)                    ? with_sign(low) + " or more"
                   : std::isinf(low)                     ? with_sign(high) + " or less"
                                                         : with_sign(low) + " to " + with_sign(high);
        });
        add_judged({"", "verdict"}, index, [&](const Change& change) { return verdict_name(measure, change.verdict); });
    }

    void add_means_of_ranks() {
        const auto ranks = [&](const std::vector<RunCosts>& side) {
            return comparison_.options.per_rank ? 1 : static_cast<double>(side.front().size.counted_ranks());
        };
        add({"before_seconds_per_rank"}, 0,
            [&](const Change& change) { return change.before / ranks(comparison_.before); });
        add({"after_seconds_per_rank"}, 0,
            [&](const Change& change) { return change.after / ranks(comparison_.after); });
    }

    void add_scaling() {
        const auto add_slowest = [&](const char* key, const std::function<Cell(const Change&)>& cell_of) {
            add_judged({.key = key, .group = "slowest", .interval = std::string_view(key) == "interval"}, 0, cell_of);
        };
        add_slowest("before_seconds", [](const Change& change) { return change.before; });
        add_slowest("after_seconds", [](const Change& change) { return change.after; });
        add_slowest("interval", [](const Change& change) { return change.interval; });
        add({"summed_verdict"}, 0,
            [&](const Change& change) { return verdict_name(comparison_.measures[0], change.verdict); });
        add({"efficiency", "efficiency", Unit::share},
            [](const Row& row) { return table::or_missing(row.scaled.efficiency()); });
    }

    /// Only clear changes are shown, and a measure without any gets no column.
    void add_other_text(size_t index) {
        const Measure& measure = comparison_.measures[index];
        const auto clear = [](const Change& change) { return change.verdict != Verdict::unclear; };
        if (std::ranges::none_of(rows_, [&](const Row& row) { return clear(row.judged(index)); })) return;
        const std::string heading =
            (measure.is_time() ? "seconds" : measure.metric.name) + (measure.metric.by_deltas ? "*" : "");
        add_judged(
            {"", heading, Unit::change, "", Dispensable::busy_event + static_cast<int>(index), false, note_of(measure)},
            index, [&](const Change& change) { return clear(change) ? growth(change) : Cell{}; });
    }

    const Comparison& comparison_;
    const std::vector<Row>& rows_;
    views::View view_;
};

}  // namespace

const char* verdict_name(const Measure& measure, Verdict verdict) {
    if (verdict == Verdict::unclear) return "unclear";
    const analysis::UnitStyle& style = analysis::style_of(measure.metric);
    return verdict == Verdict::more ? style.more : style.less;
}

std::string relative_change(const Change& change) { return table::cell_text(growth(change), Unit::change); }

views::View change_table(const Comparison& comparison, const std::vector<Row>& rows) {
    return ChangeTable(comparison, rows).build();
}

}  // namespace strobo::diff
