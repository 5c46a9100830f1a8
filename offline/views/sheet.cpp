#include "offline/views/sheet.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace strobo::views {
namespace {

using analysis::Sums;
using analysis::Tally;
using table::Cell;
using table::Interval;
using table::Unit;

double margin_of(const Tally& part, const Tally& whole) {
    const Interval interval = analysis::interval_of(part, whole);
    return (interval.high - interval.low) / 2;
}

Cell share_interval(const Tally& part, const Sums& sums) {
    if (sums.selected.value <= 0) return {};
    const Interval interval = analysis::interval_of(part, sums.selected);
    return Interval{interval.low / sums.selected.value, std::min(interval.high / sums.selected.value, 1.0)};
}

const std::vector<Tally>& led_by(const Sums& sums, Sheet::Lead lead) {
    return lead == Sheet::Lead::self ? sums.self : sums.total;
}

const Sums* sums_of(std::span<const Sums> sums, profile::Metric metric) {
    const auto found = std::ranges::find(sums, metric, &Sums::metric);
    return found == sums.end() ? nullptr : &*found;
}

std::string shown_if(bool shown, const std::string& heading) { return shown ? heading : ""; }

/// An event that keeps the metric from being worked out for places in code. It is only a total, or is so on threads
/// where another operand is placed, which would skew their ratio.
std::optional<profile::Metric> unplaced_operand(const analysis::Selection& selection, const metrics::Metric& derived) {
    using Kind = metrics::Metric::Step::Kind;
    std::vector<profile::Metric> operands;
    for (const metrics::Metric::Step& step : derived.steps) {
        if (step.kind == Kind::event) operands.push_back(analysis::event_metric(step.event));
        if (step.kind == Kind::seconds) operands.push_back(selection.time());
    }
    for (const profile::Metric operand : operands) {
        double all = 0;
        double skewed = 0;
        for (const uint32_t id : selection.threads()) {
            const auto lacks = [&](profile::Metric metric) { return selection.is_total_only(metric, id); };
            const double seconds = selection.profile().threads[id].cpu_seconds;
            all += seconds;
            if (lacks(operand) && !std::ranges::all_of(operands, lacks)) skewed += seconds;
        }
        constexpr double kNegligible = 0.01;
        if (selection.is_total_only(operand) || skewed > kNegligible * all) return operand;
    }
    return std::nullopt;
}

}  // namespace

const Sums& ranking_sums(const analysis::Selection& selection, std::span<const Sums> sums) {
    return *std::ranges::find(sums, selection.metric(), &Sums::metric);
}

std::vector<uint32_t> every_group(size_t count) {
    std::vector<uint32_t> groups(count);
    std::iota(groups.begin(), groups.end(), 0);
    return groups;
}

bool has_costs(std::span<const Sums> sums, uint32_t group) {
    return std::ranges::any_of(sums, [&](auto& one) { return !one.self[group].empty() || !one.total[group].empty(); });
}

std::vector<uint32_t> ranked_groups(const analysis::Selection& selection, std::span<const Sums> sums) {
    const Sums& ranking = ranking_sums(selection, sums);
    std::vector<uint32_t> groups = every_group(ranking.self.size());
    std::erase_if(groups, [&](uint32_t group) { return !has_costs(sums, group); });
    std::ranges::stable_sort(groups, std::greater{}, [&](uint32_t group) {
        const double asleep = analysis::is_event(ranking.metric) ? 0 : sums.back().self[group].value;
        return std::tuple(ranking.self[group].value, asleep, ranking.total[group].value);
    });
    return groups;
}

Cell share_cell(double part, double whole) { return whole > 0 ? Cell{part / whole} : Cell{}; }

Sheet::Sheet(const Subject& subject, std::vector<uint32_t> groups)
    : subject_(subject), selection_(subject.selection), groups_(std::move(groups)) {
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

void Sheet::add_times(std::span<const Sums> sums, Lead lead) {
    const Sums& time = sums.front();
    const Sums& ranking = ranking_sums(selection_, sums);
    const Lead other = lead == Lead::self ? Lead::total : Lead::self;
    add({"samples"}, [&](uint32_t group) { return std::lround(time.self[group].samples); });
    if (&ranking == &time) {
        add_seconds(time, lead, true);
    } else {
        add_event(ranking, lead);
    }
    add_share(ranking, lead);
    add({"", "±", Unit::margin}, [&](uint32_t group) {
        return share_cell(margin_of(led_by(ranking, lead)[group], ranking.selected), ranking.selected.value);
    });
    add({.key = "share_interval", .interval = true},
        [&](uint32_t group) { return share_interval(ranking.self[group], ranking); });
    add_share(ranking, other);
    if (&ranking != &time) add_seconds(time, lead, true);
    add_seconds(time, other, false);
    add_off_cpu(sums.back(), time, lead);
    if (lead == Lead::self) {
        view_.leading_rows = static_cast<size_t>(
            std::ranges::count_if(groups_, [&](uint32_t group) { return ranking.self[group].value > 0; }));
    }
}

bool Sheet::knows(Lead figure) const { return figure == Lead::self || selection_.profile().run.stacks; }

void Sheet::add_seconds(const Sums& time, Lead figure, bool shown) {
    const std::string word = figure == Lead::self ? "self" : "total";
    const std::vector<Tally>& tallies = led_by(time, figure);
    add({word + "_seconds", shown_if(shown, word + " s"), Unit::seconds},
        [&](uint32_t group) { return knows(figure) ? tallies[group].value : Cell{}; });
    add({.key = word + "_interval", .interval = true}, [&](uint32_t group) {
        return knows(figure) ? analysis::interval_of(tallies[group], time.unfiltered) : Cell{};
    });
}

void Sheet::add_share(const Sums& ranking, Lead figure) {
    table::Column column{"share", "self", Unit::share};
    if (figure == Lead::total) {
        const bool estimated = knows(figure) && selection_.estimates_stacks(ranking.metric);
        column = {"total_share", shown_if(knows(figure), estimated ? "total~" : "total"), Unit::share};
        column.note = shown_if(estimated, kEstimatedNote);
    }
    add(column, [&](uint32_t group) {
        return knows(figure) ? share_cell(led_by(ranking, figure)[group].value, ranking.selected.value) : Cell{};
    });
}

void Sheet::add_off_cpu(const Sums& off_cpu, const Sums& time, Lead lead) {
    constexpr double kWorthAColumn = 0.05;
    add({"off_cpu_seconds"}, [&](uint32_t group) { return off_cpu.self[group].value; });
    add({"total_off_cpu_seconds"},
        [&](uint32_t group) { return knows(Lead::total) ? off_cpu.total[group].value : Cell{}; });
    if (off_cpu.selected.value <= kWorthAColumn * time.selected.value) return;
    const int dispensable =
        time.metric == analysis::kWallTime ? Dispensable::derived_metric - 1 : Dispensable::spread + 1;
    add({"", "off-CPU s", Unit::seconds, "", dispensable},
        [&](uint32_t group) { return led_by(off_cpu, lead)[group].value; });
    mark_telling();
}

table::Column Sheet::event_column(profile::Metric metric, Lead lead) const {
    table::Column column{"", selection_.name_of(metric), Unit::short_count, "", event_dispensable(metric)};
    if (selection_.profile().events[metric - profile::kFirstEvent].by_deltas) {
        column.heading += '*';
        column.note = kByDeltasNote;
    } else if (lead == Lead::total && selection_.estimates_stacks(metric)) {
        column.heading += '~';
        column.note = kEstimatedNote;
    }
    return column;
}

int Sheet::event_dispensable(profile::Metric metric) const {
    if (metric == selection_.metric()) return 0;
    // Even at some microseconds each, fewer events a second than this can't explain where the time goes.
    constexpr double kQuietRate = 5000;
    const double count = subject_.summary.events[metric - profile::kFirstEvent].value_or(0);
    return metric +
           (count < kQuietRate * subject_.summary.cpu.value ? Dispensable::quiet_event : Dispensable::busy_event);
}

void Sheet::add_event(const Sums& sums, Lead lead) {
    const std::string name = selection_.name_of(sums.metric);
    const auto& shown = led_by(sums, lead);
    const auto if_measured = [&](uint32_t group, const Cell& cell) { return group == sums.unmeasured ? Cell{} : cell; };
    add({name, "", Unit::short_count, "events", event_dispensable(sums.metric)},
        [&](uint32_t group) { return if_measured(group, sums.self[group].value); });
    add({.key = name, .group = "event_intervals", .interval = true},
        [&](uint32_t group) { return if_measured(group, analysis::interval_of(sums.self[group], sums.unfiltered)); });
    add({name, "", Unit::short_count, "total_events"},
        [&](uint32_t group) { return knows(Lead::total) ? if_measured(group, sums.total[group].value) : Cell{}; });
    add(event_column(sums.metric, lead), [&](uint32_t group) { return if_measured(group, shown[group].value); });
    if (sums.metric == selection_.metric()) return;
    mark_telling();
    add({"", "±", Unit::count_margin, "", Dispensable::event_margin},
        [&](uint32_t group) { return shown[group].value > 0 ? margin_of(shown[group], sums.unfiltered) : Cell{}; });
}

void Sheet::add_total_only(profile::Metric metric) {
    const std::string name = selection_.name_of(metric);
    const auto missing = [](uint32_t) { return Cell{}; };
    add({name, "", Unit::short_count, "events"}, missing);
    add({.key = name, .group = "event_intervals", .interval = true}, missing);
    add({name, "", Unit::short_count, "total_events"}, missing);
    for (const char* group : {"", "events.", "total_events."}) view_.withheld.emplace_back(group + name, metric);
}

void Sheet::add_events(std::span<const Sums> sums, Lead lead) {
    for (size_t event = 0; event < selection_.profile().events.size(); ++event) {
        const profile::Metric metric = analysis::event_metric(event);
        if (selection_.is_total_only(metric)) {
            add_total_only(metric);
        } else if (const Sums* counted = sums_of(sums, metric); counted == nullptr) {
            add({selection_.name_of(metric), "", Unit::short_count, "events"}, [](uint32_t) { return Cell{}; });
        } else if (metric != selection_.metric()) {
            add_event(*counted, lead);
        }
    }
    const auto operand_of = [&](uint32_t group, profile::Metric metric) -> metrics::Operand {
        const Sums* counted = sums_of(sums, metric);
        if (counted == nullptr || group == counted->unmeasured) return {};
        const Tally& tally = led_by(*counted, lead)[group];
        return {tally.value, std::lround(tally.samples)};
    };
    add_derived(operand_of, true);
}

void Sheet::add_counts(const OperandOf& operand_of) {
    add_count_columns(operand_of);
    add_derived(operand_of, false);
}

void Sheet::add_placed_counts(const OperandOf& operand_of) {
    const auto if_placed = [&](uint32_t group, profile::Metric metric) {
        return selection_.is_total_only(metric) ? metrics::Operand{} : operand_of(group, metric);
    };
    add_count_columns(if_placed);
    add_derived(if_placed, true);
}

void Sheet::add_count_columns(const OperandOf& operand_of) {
    for (size_t event = 0; event < selection_.profile().events.size(); ++event) {
        const profile::Metric metric = analysis::event_metric(event);
        const std::string name = selection_.name_of(metric);
        const bool counted =
            std::ranges::any_of(groups_, [&](uint32_t group) { return operand_of(group, metric).value.has_value(); });
        add({name, shown_if(counted, name), Unit::short_count, "events", event_dispensable(metric)},
            [&](uint32_t group) { return table::or_missing(operand_of(group, metric).value); });
        if (counted || !selection_.is_total_only(metric)) continue;
        for (const char* group : {"", "events."}) view_.withheld.emplace_back(group + name, metric);
    }
}

void Sheet::add_derived(const OperandOf& operand_of, bool placed_by_samples) {
    const auto& events = selection_.profile().events;
    int dispensable = Dispensable::derived_metric;
    for (const metrics::Metric& metric : subject_.derived) {
        if (const auto event = placed_by_samples ? unplaced_operand(selection_, metric) : std::nullopt) {
            add({metric.key, "", Unit::number, "metrics"}, [](uint32_t) { return Cell{}; });
            for (const std::string& name : {metric.key, metric.heading, "metrics." + metric.key})
                view_.withheld.emplace_back(name, *event);
            add_footnote(metric.heading + " is left out: " + selection_.name_of(*event) +
                         " lacks overflows. --deltas places it by timer samples.");
            continue;
        }
        const bool marked = placed_by_samples && std::ranges::any_of(metric.steps, [&](const auto& step) {
                                return step.kind == metrics::Metric::Step::Kind::event && events[step.event].by_deltas;
                            });
        std::vector<metrics::Operand> operands(events.size());
        add({metric.key, metric.heading + (marked ? "*" : ""), metric.share ? Unit::share : Unit::number, "metrics",
             dispensable++, false, shown_if(marked, kByDeltasNote)},
            [&](uint32_t group) {
                for (size_t event = 0; event < events.size(); ++event) {
                    operands[event] = operand_of(group, analysis::event_metric(event));
                }
                return table::or_missing(metric.evaluate(operands, operand_of(group, selection_.time())));
            });
    }
}

}  // namespace strobo::views
