#include "offline/diff/comparison.h"

#include <fmt/core.h>
#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>
#include <stdexcept>

#include "offline/analysis/units.h"
#include "offline/profile/high_water_mark.h"
#include "offline/table/text.h"

namespace strobo::diff {
namespace {

std::optional<size_t> measure_in(const RunCosts& run, const profile::Metric& metric) {
    const auto found = std::ranges::find_if(run.measures, [&](const Measure& measure) {
        const profile::Metric& own = measure.metric;
        return boost::iequals(own.name, metric.name) && own.unit == metric.unit && own.combine == metric.combine;
    });
    return found == run.measures.end() ? std::nullopt : std::optional<size_t>(found - run.measures.begin());
}

std::vector<Measure> common_measures(const Runs& runs) {
    std::vector<Measure> common;
    for (Measure measure : runs.front()->measures) {
        bool everywhere = true;
        for (const RunCosts* run : runs) {
            const auto index = measure_in(*run, measure.metric);
            everywhere = everywhere && index;
            if (!index) continue;
            measure.metric.by_deltas |= run->measures[*index].metric.by_deltas;
            measure.total_only |= run->measures[*index].total_only;
            measure.has_total &= run->measures[*index].has_total;
        }
        if (everywhere) common.push_back(measure);
    }
    return common;
}

void check_comparable(const Comparison& comparison, const Runs& runs) {
    require_one_clock(runs);
    for (const RunCosts* run : runs) {
        if (!comparison.options.per_rank || !run->steps_differ_in_size) continue;
        throw std::runtime_error(fmt::format(
            "the steps of '{}' have different numbers of ranks, so --per-rank needs one of them. Add --step.",
            table::printable(run->label)));
    }
    for (const auto* side : {&comparison.before, &comparison.after}) {
        const auto odd =
            std::ranges::find_if(*side, [&](auto& run) { return run.size.ranks != side->front().size.ranks; });
        if (odd == side->end()) continue;
        throw std::runtime_error(table::printable(
            fmt::format("'{}' has {} ranks and '{}' has {}. The runs of one side must be repeats of one job.",
                        side->front().label, side->front().size.ranks, odd->label, odd->size.ranks)));
    }
}

Reading reading_of(const analysis::Tally& part, const Measure& measure, double scale) {
    const analysis::Tally& whole = measure.unfiltered;
    // Time without any sample is hardly known. An event without any was measured exactly.
    const double least_step = measure.is_time() ? 1 : 1 / analysis::style_of(measure.metric).amounts_per_unit;
    const double sample_weight = whole.samples > 0 ? whole.sampled() / whole.samples : least_step;
    // Even a count that is measured exactly, such as that of context switches, differs by chance from run to run.
    const bool is_counter =
        measure.metric.source == profile::Metric::Source::counter && measure.metric.unit == profile::Unit::count;
    const double variance = analysis::variance_of(part, whole) + (is_counter ? std::max(part.exact, 0.0) : 0);
    return {part.value * scale,    variance * scale * scale, part.samples,
            sample_weight * scale, part.guessed * scale,     std::max(whole.guessed - part.guessed, 0.0) * scale};
}

/// A series for each row, and a last one for the total.
std::vector<Series> family_of(const Comparison& comparison, const Runs& runs,
                              const std::vector<std::vector<size_t>>& row_numbers, const profile::Metric& metric) {
    std::vector<Series> family(comparison.functions.size() + 1);
    for (size_t number = 0; number < runs.size(); ++number) {
        const RunCosts& run = *runs[number];
        const size_t measure = measure_in(run, metric).value_or(0);
        std::vector<analysis::Tally> sums(family.size());
        std::vector<double> set_up(family.size());
        for (size_t id = 0; id < run.functions.size(); ++id) {
            sums[row_numbers[number][id]] += run.functions[id].self[measure];
            if (metric.is_clock()) set_up[row_numbers[number][id]] += run.functions[id].set_up_seconds;
        }
        sums.back() = run.measures[measure].selected;
        // A peak is one process's already.
        const bool per_rank = comparison.options.per_rank && metric.combine == profile::Combine::sum;
        const double scale = per_rank ? 1.0 / static_cast<double>(run.size.counted_ranks()) : 1;
        for (size_t row = 0; row < family.size(); ++row) {
            auto& side = number < comparison.before.size() ? family[row].before : family[row].after;
            side.push_back(reading_of(sums[row], run.measures[measure], scale));
            // It is measured exactly, but differs from run to run by about as much as if it were sampled.
            constexpr double kUsualPeriod = 0.01;
            side.back().variance += set_up[row] * kUsualPeriod * scale * scale;
            // Guesses only move figures between rows.
            if (row + 1 == family.size()) side.back().may_lose = side.back().may_gain = 0;
        }
    }
    return family;
}

/// What sampling missed is no function, and varies from run to run. Its change may belong to any of the functions.
void allow_for_unattributed(const std::vector<Row>& rows, std::vector<Change>& changes) {
    const auto row = std::ranges::find(rows, true, &Row::unattributed);
    if (row == rows.end()) return;
    Change& missed = changes[static_cast<size_t>(row - rows.begin())];
    const double growth = missed.after - missed.before;
    for (Change& change : std::span(changes).first(rows.size())) {
        const double shift = &change == &missed ? -growth : growth;
        (shift > 0 ? change.interval.high : change.interval.low) += shift;
        if (change.interval.low <= 0 && change.interval.high >= 0) change.verdict = Verdict::unclear;
    }
}

/// Nothing says how much a killed run had still to do.
void allow_for_kill(const Comparison& comparison, std::vector<Change>& changes) {
    const bool before = comparison.is_cut_short(comparison.before), after = comparison.is_cut_short(comparison.after);
    for (Change& change : changes) {
        if (before) change.interval.low = -INFINITY;
        if (after) change.interval.high = INFINITY;
        if (change.verdict == Verdict::more ? before : after) change.verdict = Verdict::unclear;
    }
}

void add_scaling(Comparison& comparison, const Matches& matches, const Standard& standard) {
    Repeats before{comparison.before.front().size};
    Repeats after{comparison.after.front().size};
    std::vector<Series> family(matches.rows.size() + 1);
    for (size_t run = 0; run < matches.slowest.size(); ++run) {
        const bool is_before = run < comparison.before.size();
        (is_before ? before : after).runs.push_back(run);
        for (size_t row = 0; row < family.size(); ++row)
            (is_before ? family[row].before : family[row].after).push_back(matches.slowest[run][row].seconds);
    }
    std::vector<Change> changes = judge(family, standard);
    if (!comparison.before.front().wall_clock) allow_for_unattributed(comparison.functions, changes);
    if (after.size < before.size) std::swap(before, after);
    const std::vector<Scaled> scaled =
        scale(matches, before, after, growth_of(comparison.options.per_rank, comparison.ranks_differ()));
    for (size_t number = 0; number < family.size(); ++number) {
        Row& row = number < comparison.functions.size() ? comparison.functions[number] : comparison.total;
        row.slowest = changes[number];
        row.scaled = scaled[number];
    }
}

/// An empty name stands for time.
bool is_named(const profile::Metric& metric, const std::string& name) {
    if (metric.is_clock()) return name.empty();
    return boost::iequals(metric.name, name) || boost::iequals(analysis::key_of(metric), name);
}

void apply_gate(Comparison& comparison, double percent) {
    const double whole = comparison.total.judged(comparison.judged_measure).before;
    const auto check = [&](const Row& row) {
        if (row.name == traits_of(profile::Marker::collector).name) return;
        const Change& change = row.judged(comparison.judged_measure);
        // A new function has nothing of its own to be a percentage of.
        const double base = change.before > 0 ? change.before : whole;
        if (change.verdict == Verdict::more && change.after - change.before > base * percent / 100)
            comparison.failures.push_back(row);
    };
    std::ranges::for_each(comparison.functions, check);
    check(comparison.total);
    comparison.fails_by_kill_alone = comparison.failures.empty() && comparison.is_cut_short(comparison.after);
    if (comparison.fails_by_kill_alone) comparison.failures = {comparison.total};
}

}  // namespace

bool Comparison::is_cut_short(const std::vector<RunCosts>& side) const {
    return std::ranges::any_of(side, &RunCosts::is_cut_short) && !std::ranges::all_of(runs(), &RunCosts::is_cut_short);
}

bool Comparison::sizes_differ() const {
    if (is_cut_short(before) || is_cut_short(after)) return false;
    if (ranks_differ()) return true;
    if (before.front().steps_differ_in_size || after.front().steps_differ_in_size) return false;
    // A program may choose its threads anew in each run. A side then has no one size.
    const auto has_one_size = [](const std::vector<RunCosts>& side) {
        return std::ranges::all_of(side, [&](const RunCosts& run) { return run.size == side.front().size; });
    };
    if ((before.front().has_unseen_threads || after.front().has_unseen_threads) &&
        before.front().size.ranks == after.front().size.ranks)
        return false;
    return before.front().size != after.front().size && has_one_size(before) && has_one_size(after);
}

Runs Comparison::runs() const {
    Runs all;
    for (const auto* side : {&before, &after}) {
        for (const RunCosts& run : *side) all.push_back(&run);
    }
    return all;
}

Comparison compare(std::vector<RunCosts> before, std::vector<RunCosts> after, const Options& options) {
    // Together under the 5% that is promised, with most of it where the verdict is.
    constexpr double kFalseAlarmsOfJudged = 0.04;
    constexpr double kFalseAlarmsOfOthers = 0.01;
    // Two runs of one program often differ by this much, and a single run a side can't show that.
    constexpr double kLeastPercentOfOneRun = 5;

    Comparison comparison{std::move(before), std::move(after), options};
    const Runs runs = comparison.runs();
    check_comparable(comparison, runs);
    comparison.measures = common_measures(runs);
    if (!comparison.covers_runs()) {
        comparison.least_change = std::min(options.fail_above_percent.value_or(INFINITY), kLeastPercentOfOneRun) / 100;
    }
    const Matches matches = match(runs);
    for (const GroupName& row : matches.rows)
        comparison.functions.push_back({.name = row.name, .module = row.module, .unattributed = row.unattributed});
    comparison.total.name = "[total]";
    comparison.joined_rows = matches.joined_rows;
    for (size_t index = 0; index < comparison.measures.size(); ++index) {
        const profile::Metric& metric = comparison.measures[index].metric;
        const bool judged = is_named(metric, options.event);
        if (judged) comparison.judged_measure = index;
        const double false_alarms =
            judged ? kFalseAlarmsOfJudged : kFalseAlarmsOfOthers / static_cast<double>(comparison.measures.size() - 1);
        const Standard standard = {false_alarms, comparison.least_change};
        if (index == 0 && comparison.sizes_differ()) add_scaling(comparison, matches, standard);
        auto changes = judge(family_of(comparison, runs, matches.row_numbers, metric), standard);
        // By the wall clock, it is real sleep in calls that aren't timed.
        const bool is_sleep = metric.is_clock() && runs.front()->wall_clock;
        // Resident memory is no function's in any run, so sampling has missed none of it.
        if (!is_sleep && !profile::is_resident_memory(metric)) allow_for_unattributed(comparison.functions, changes);
        allow_for_kill(comparison, changes);
        if (comparison.measures[index].total_only)
            std::fill(changes.begin(), changes.end() - 1, Change{.known = false});
        if (!comparison.measures[index].has_total) changes.back() = {.known = false};
        for (size_t row = 0; row < comparison.functions.size(); ++row)
            comparison.functions[row].changes.push_back(changes[row]);
        comparison.total.changes.push_back(changes.back());
    }
    std::ranges::stable_sort(comparison.functions, std::greater{}, [&](const Row& row) {
        const Change& change = row.judged(comparison.judged_measure);
        return std::tuple(change.verdict != Verdict::unclear, std::abs(change.after - change.before), change.after);
    });
    if (options.fail_above_percent) apply_gate(comparison, *options.fail_above_percent);
    return comparison;
}

}  // namespace strobo::diff
