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

double margin_of(const Tally& part, const Sums& sums) {
    const Interval interval = analysis::interval_of(part, sums.unfiltered);
    return (interval.high - interval.low) / 2;
}

Cell share_interval(const Tally& part, const Sums& sums) {
    if (sums.selected.value <= 0) return {};
    const Interval interval = analysis::interval_of(part, sums.unfiltered);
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

}  // namespace

const Sums& ranking_sums(const analysis::Selection& selection, std::span<const Sums> sums) {
    return *std::ranges::find(sums, selection.metric(), &Sums::metric);
}

std::vector<uint32_t> every_group(size_t count) {
    std::vector<uint32_t> groups(count);
    std::iota(groups.begin(), groups.end(), 0);
    return groups;
}

std::vector<uint32_t> ranked_groups(const analysis::Selection& selection, std::span<const Sums> sums) {
    const Sums& ranking = ranking_sums(selection, sums);
    std::vector<uint32_t> groups = every_group(ranking.self.size());
    std::erase_if(groups, [&](uint32_t group) {
        return std::ranges::all_of(sums,
                                   [&](auto& one) { return one.self[group].empty() && one.total[group].empty(); });
    });
    std::ranges::stable_sort(groups, std::greater{}, [&](uint32_t group) {
        return std::pair(ranking.self[group].value, ranking.total[group].value);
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

void Sheet::add_footnote(const std::string& text) {
    if (std::ranges::find(view_.footnotes, text) == view_.footnotes.end()) view_.footnotes.push_back(text);
}

View Sheet::finish(View::Keep keep) && {
    view_.keep = keep;
    return std::move(view_);
}

void Sheet::add_times(std::span<const Sums> sums, Lead lead) {
    const Sums& time = sums.front();
    const Sums& off_cpu = sums.back();
    const Sums& ranking = ranking_sums(selection_, sums);
    const bool by_self = lead == Lead::self;
    const bool by_time = &ranking == &time;
    const bool stacks = selection_.profile().run.stacks;
    const auto seconds = [&](bool self, bool shown) {
        const std::vector<Tally>& tallies = self ? time.self : time.total;
        const std::string word = self ? "self" : "total";
        const auto known = [&](Cell cell) { return self || stacks ? std::move(cell) : Cell{}; };
        add({word + "_seconds", shown_if(shown, word + " s"), Unit::seconds},
            [&](uint32_t group) { return known(tallies[group].value); });
        add({.key = word + "_interval", .interval = true},
            [&](uint32_t group) { return known(analysis::interval_of(tallies[group], time.unfiltered)); });
    };
    add({"samples"}, [&](uint32_t group) { return std::lround(time.self[group].samples); });
    if (by_time) {
        seconds(by_self, true);
    } else {
        add_event(ranking, lead);
    }
    const auto share = [&](Lead of, const std::string& heading) {
        add({of == Lead::self ? "share" : "total_share", heading, Unit::share}, [&](uint32_t group) {
            return of == Lead::self || stacks ? share_cell(led_by(ranking, of)[group].value, ranking.selected.value)
                                              : Cell{};
        });
    };
    share(lead, by_self ? "self" : "total");
    add({"", "±", Unit::margin}, [&](uint32_t group) {
        return share_cell(margin_of(led_by(ranking, lead)[group], ranking), ranking.selected.value);
    });
    add({.key = "share_interval", .interval = true},
        [&](uint32_t group) { return share_interval(ranking.self[group], ranking); });
    if (by_self && stacks && selection_.estimates_stacks(ranking.metric)) {
        share(Lead::total, "total~");
        add_footnote("~ Estimated: a function's count is shared among its callers as its time is.");
    } else {
        share(by_self ? Lead::total : Lead::self, by_self ? shown_if(stacks, "total") : "self");
    }
    if (!by_time) seconds(by_self, true);
    seconds(!by_self, false);

    constexpr double kWorthAColumn = 0.05;
    const auto& asleep = led_by(off_cpu, lead);
    const bool shown = std::ranges::any_of(
        groups_, [&](uint32_t group) { return asleep[group].value > kWorthAColumn * time.selected.value; });
    add({"off_cpu_seconds"}, [&](uint32_t group) { return off_cpu.self[group].value; });
    add({"total_off_cpu_seconds"}, [&](uint32_t group) { return stacks ? off_cpu.total[group].value : Cell{}; });
    if (!shown) return;
    add({"", "off-CPU s", Unit::seconds, "", Dispensable::derived_metric - 1},
        [&](uint32_t group) { return asleep[group].value; });
    mark_telling();
}

std::string Sheet::event_heading(profile::Metric metric, bool with_callees) {
    std::string heading = selection_.name_of(metric);
    if (selection_.profile().events[metric - profile::kFirstEvent].by_deltas) {
        heading += '*';
        add_footnote("* Placed by timer samples, which is right only for functions that run longer than a period.");
    }
    if (with_callees && selection_.estimates_stacks(metric)) {
        heading += '~';
        add_footnote("~ Estimated: a function's count is shared among its callers as its time is.");
    }
    return heading;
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
    add({name, "", Unit::short_count, "events"}, [&](uint32_t group) { return sums.self[group].value; });
    add({.key = name, .group = "event_intervals", .interval = true},
        [&](uint32_t group) { return analysis::interval_of(sums.self[group], sums.unfiltered); });
    add({name, "", Unit::short_count, "total_events"},
        [&](uint32_t group) { return selection_.profile().run.stacks ? sums.total[group].value : Cell{}; });
    add({"", event_heading(sums.metric, lead == Lead::total), Unit::short_count, "", event_dispensable(sums.metric)},
        [&](uint32_t group) { return shown[group].value; });
    if (sums.metric == selection_.metric()) return;
    mark_telling();
    add({"", "±", Unit::count_margin, "", Dispensable::event_margin},
        [&](uint32_t group) { return shown[group].value > 0 ? margin_of(shown[group], sums) : Cell{}; });
}

void Sheet::add_events(std::span<const Sums> sums, Lead lead) {
    for (size_t event = 0; event < selection_.profile().events.size(); ++event) {
        const profile::Metric metric = analysis::event_metric(event);
        if (const Sums* counted = sums_of(sums, metric); counted == nullptr) {
            add({selection_.name_of(metric), "", Unit::short_count, "events"}, [](uint32_t) { return Cell{}; });
        } else if (metric != selection_.metric()) {
            add_event(*counted, lead);
        }
    }
    const auto operand_of = [&](uint32_t group, profile::Metric metric) -> metrics::Operand {
        const Sums* counted = sums_of(sums, metric);
        if (counted == nullptr) return {};
        const Tally& tally = led_by(*counted, lead)[group];
        return {tally.value, std::lround(tally.samples)};
    };
    add_derived(operand_of, true);
}

void Sheet::add_counts(const OperandOf& operand_of) {
    for (size_t event = 0; event < selection_.profile().events.size(); ++event) {
        const profile::Metric metric = analysis::event_metric(event);
        const std::string name = selection_.name_of(metric);
        const bool counted =
            std::ranges::any_of(groups_, [&](uint32_t group) { return operand_of(group, metric).value.has_value(); });
        add({name, shown_if(counted, name), Unit::short_count, "events", event_dispensable(metric)},
            [&](uint32_t group) { return table::or_missing(operand_of(group, metric).value); });
    }
    add_derived(operand_of, false);
}

void Sheet::add_derived(const OperandOf& operand_of, bool placed_by_samples) {
    const auto& events = selection_.profile().events;
    int dispensable = Dispensable::derived_metric;
    for (const metrics::Metric& metric : subject_.derived) {
        const bool marked = placed_by_samples && std::ranges::any_of(metric.steps, [&](const auto& step) {
                                return step.kind == metrics::Metric::Step::Kind::event && events[step.event].by_deltas;
                            });
        std::vector<metrics::Operand> operands(events.size());
        add({metric.key, metric.heading + (marked ? "*" : ""), metric.share ? Unit::share : Unit::number, "metrics",
             dispensable++},
            [&](uint32_t group) {
                for (size_t event = 0; event < events.size(); ++event) {
                    operands[event] = operand_of(group, analysis::event_metric(event));
                }
                return table::or_missing(metric.evaluate(operands, operand_of(group, selection_.time())));
            });
    }
}

}  // namespace strobo::views
