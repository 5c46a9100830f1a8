#include "offline/views/event_columns.h"

#include <algorithm>
#include <cmath>

#include "offline/analysis/units.h"
#include "offline/views/derived_columns.h"

namespace strobo::views {
namespace {

using table::Cell;

int event_dispensable(const Sheet& sheet, profile::MetricId metric) {
    if (metric == sheet.selection().metric()) return 0;
    // Even at some microseconds each, fewer events a second than this can't explain where the time goes.
    constexpr double kQuietRate = 5000;
    const analysis::Summary& summary = sheet.subject().summary;
    const bool quiet = sheet.selection().about(metric).source == profile::Metric::Source::counter &&
                       summary.events[metric].value_or(0) < kQuietRate * summary.cpu.value;
    return metric + (quiet ? Dispensable::quiet_event : Dispensable::busy_event);
}

table::Column text_column(const Sheet& sheet, profile::MetricId metric) {
    const profile::Metric& event = sheet.selection().about(metric);
    const analysis::UnitStyle& style = analysis::style_of(event);
    table::Column column{"", event.name + style.suffix, style.cell, "", event_dispensable(sheet, metric)};
    if (event.combine == profile::Combine::peak) {
        column.heading += '^';
        column.note = std::string("^ A level, ") + analysis::kPeakMeaning;
    }
    return column;
}

void add_total_only(Sheet& sheet, profile::MetricId metric) {
    const std::string key = analysis::key_of(sheet.selection().about(metric));
    sheet.add({.key = key, .group = "events"}, no_cell);
    sheet.add({.key = key, .group = "event_intervals", .interval = true}, no_cell);
    sheet.add({.key = key, .group = "total_events"}, no_cell);
    for (const char* group : {"", "events.", "total_events."}) sheet.withhold(group + key, metric);
}

}  // namespace

void add_event_columns(Sheet& sheet, const analysis::Sums& sums, Lead lead) {
    const analysis::Selection& selection = sheet.selection();
    const profile::Metric& event = selection.about(sums.metric);
    const analysis::UnitStyle& style = analysis::style_of(event);
    const std::string key = analysis::key_of(event);
    const auto& shown = led_by(sums, lead);
    const auto if_measured = [&](uint32_t group, const Cell& cell) { return group == sums.unmeasured ? Cell{} : cell; };
    sheet.add({key, "", style.cell, "events", event_dispensable(sheet, sums.metric)},
              [&](uint32_t group) { return if_measured(group, sums.self[group].value); });
    sheet.add({.key = key, .group = "event_intervals", .interval = true}, [&](uint32_t group) {
        return if_measured(group, analysis::interval_of(sums.self[group], sums.unfiltered));
    });
    sheet.add({key, "", style.cell, "total_events"}, [&](uint32_t group) {
        return sheet.knows(Lead::total, sums, group) ? if_measured(group, sums.total[group].value) : Cell{};
    });

    table::Column text = text_column(sheet, sums.metric);
    if (event.by_deltas) {
        text.heading += '*';
        text.note = kByDeltasNote;
    } else if (lead == Lead::total && selection.estimates_stacks(sums.metric)) {
        text.heading += '~';
        text.note = kEstimatedNote;
    }
    sheet.add(text, [&](uint32_t group) {
        return sheet.knows(lead, sums, group) ? if_measured(group, shown[group].value) : Cell{};
    });
    if (sums.metric == selection.metric()) return;
    // Every run counts page faults, whether the user asked for them or not.
    if (event.name == profile::kPageFaults && text.dispensable >= Dispensable::quiet_event) sheet.mark_quiet();
    sheet.mark_telling();
    sheet.add({"", "±", style.margin, "", Dispensable::event_margin}, [&](uint32_t group) {
        if (!sheet.knows_margin(lead, sums, group)) return Cell{};
        // A zero needs its margin where much of the count has no place.
        constexpr double kMuch = 0.02;
        const bool may_be_more = group != sums.unmeasured && sums.unfiltered.unseen > kMuch * sums.unfiltered.value;
        return shown[group].value > 0 || may_be_more ? margin_led_by(sums, lead, group, sums.unfiltered) : Cell{};
    });
}

void add_events(Sheet& sheet, std::span<const analysis::Sums> sums, Lead lead) {
    const analysis::Selection& selection = sheet.selection();
    const auto sums_of = [&](profile::MetricId metric) {
        const auto found = std::ranges::find(sums, metric, &analysis::Sums::metric);
        return found == sums.end() ? nullptr : &*found;
    };
    for (const profile::MetricId event : selection.events()) {
        if (selection.is_total_only(event)) {
            add_total_only(sheet, event);
        } else if (const analysis::Sums* counted = sums_of(event); counted == nullptr) {
            sheet.add({.key = analysis::key_of(selection.about(event)), .group = "events"}, no_cell);
        } else if (event != selection.metric()) {
            add_event_columns(sheet, *counted, lead);
        }
    }
    const auto operand_of = [&](uint32_t group, profile::MetricId metric) -> metrics::Operand {
        const analysis::Sums* counted = sums_of(metric);
        if (counted == nullptr || group == counted->unmeasured) return {};
        const analysis::Tally& tally = led_by(*counted, lead)[group];
        return {tally.value, std::lround(tally.samples)};
    };
    add_derived(sheet, operand_of, true);
}

void add_count_columns(Sheet& sheet, std::span<const profile::MetricId> events, const OperandOf& operand_of) {
    for (const profile::MetricId event : events) {
        const bool counted = std::ranges::any_of(
            sheet.groups(), [&](uint32_t group) { return operand_of(group, event).value.has_value(); });
        table::Column column = text_column(sheet, event);
        column.key = analysis::key_of(sheet.selection().about(event));
        column.group = "events";
        if (!counted) column.heading.clear();
        sheet.add(column, [&](uint32_t group) { return table::or_missing(operand_of(group, event).value); });
        if (counted || !sheet.selection().is_total_only(event)) continue;
        for (const char* group : {"", "events."}) sheet.withhold(group + column.key, event);
    }
}

void add_counts(Sheet& sheet, const OperandOf& operand_of) {
    add_count_columns(sheet, sheet.selection().events(), operand_of);
    add_derived(sheet, operand_of, false);
}

void add_placed_counts(Sheet& sheet, const OperandOf& operand_of) {
    const auto if_placed = [&](uint32_t group, profile::MetricId metric) {
        return sheet.selection().is_total_only(metric) ? metrics::Operand{} : operand_of(group, metric);
    };
    add_count_columns(sheet, sheet.selection().events(), if_placed);
    add_derived(sheet, if_placed, true);
}

}  // namespace strobo::views
