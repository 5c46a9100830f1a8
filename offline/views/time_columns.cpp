#include "offline/views/time_columns.h"

#include <algorithm>
#include <cmath>

#include "offline/views/event_columns.h"

namespace strobo::views {
namespace {

using analysis::Sums;
using analysis::Tally;
using table::Cell;
using table::Interval;
using table::Unit;

Cell share_interval(const Tally& part, const Sums& sums) {
    if (sums.selected.value <= 0) return {};
    const Interval interval = analysis::interval_of(part, sums.selected);
    return Interval{interval.low / sums.selected.value, std::min(interval.high / sums.selected.value, 1.0)};
}

void add_seconds(Sheet& sheet, const Sums& time, Lead figure, bool shown) {
    const std::string word = figure == Lead::self ? "self" : "total";
    const std::vector<Tally>& tallies = led_by(time, figure);
    sheet.add({word + "_seconds", shown_if(shown, word + " s"), Unit::seconds},
              [&](uint32_t group) { return sheet.knows(figure, time, group) ? tallies[group].value : Cell{}; });
    sheet.add({.key = word + "_interval", .interval = true}, [&](uint32_t group) {
        return sheet.knows(figure, time, group) ? interval_led_by(time, figure, group, time.unfiltered) : Cell{};
    });
}

void add_share(Sheet& sheet, const Sums& ranking, Lead figure) {
    table::Column column{"share", "self", Unit::share};
    if (figure == Lead::total) {
        const bool estimated = sheet.knows(figure) && sheet.selection().estimates_stacks(ranking.metric);
        column = {"total_share", shown_if(sheet.knows(figure), estimated ? "total~" : "total"), Unit::share};
        column.note = shown_if(estimated, kEstimatedNote);
    }
    if (figure == Lead::self) column.note = share_note(sheet.selection(), ranking.metric);
    sheet.add(column, [&](uint32_t group) {
        return sheet.knows(figure, ranking, group)
                   ? share_cell(led_by(ranking, figure)[group].value, ranking.selected.value)
                   : Cell{};
    });
}

void add_off_cpu(Sheet& sheet, const Sums& off_cpu, const Sums& time, Lead lead) {
    constexpr double kWorthAColumn = 0.05;
    sheet.add({"off_cpu_seconds"}, [&](uint32_t group) { return off_cpu.self[group].value; });
    sheet.add({"total_off_cpu_seconds"}, [&](uint32_t group) {
        return sheet.knows(Lead::total, off_cpu, group) ? off_cpu.total[group].value : Cell{};
    });
    if (off_cpu.selected.value <= kWorthAColumn * time.selected.value) return;
    const int dispensable =
        time.metric == profile::kWallTime ? Dispensable::derived_metric - 1 : Dispensable::spread + 1;
    sheet.add({"", "off-CPU s", Unit::seconds, "", dispensable}, [&](uint32_t group) {
        return sheet.knows(lead, off_cpu, group) ? led_by(off_cpu, lead)[group].value : Cell{};
    });
    sheet.mark_telling();
}

}  // namespace

void add_times(Sheet& sheet, std::span<const Sums> sums, Lead lead) {
    const Sums& time = sums.front();
    const Sums& ranking = ranking_sums(sheet.selection(), sums);
    const Lead other = lead == Lead::self ? Lead::total : Lead::self;
    sheet.add({"samples"}, [&](uint32_t group) { return std::lround(time.self[group].samples); });
    if (&ranking == &time) {
        add_seconds(sheet, time, lead, true);
    } else {
        add_event_columns(sheet, ranking, lead);
    }
    add_share(sheet, ranking, lead);
    sheet.add({"", "±", Unit::margin}, [&](uint32_t group) {
        if (!sheet.knows_margin(lead, ranking, group)) return Cell{};
        return share_cell(margin_led_by(ranking, lead, group, ranking.selected), ranking.selected.value);
    });
    sheet.add({.key = "share_interval", .interval = true},
              [&](uint32_t group) { return share_interval(ranking.self[group], ranking); });
    add_share(sheet, ranking, other);
    if (&ranking != &time) add_seconds(sheet, time, lead, true);
    add_seconds(sheet, time, other, false);
    add_off_cpu(sheet, sums.back(), time, lead);
    if (lead == Lead::self) {
        sheet.set_leading_rows(static_cast<size_t>(
            std::ranges::count_if(sheet.groups(), [&](uint32_t group) { return ranking.self[group].value > 0; })));
    }
}

}  // namespace strobo::views
