#include "offline/diff/presentation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "offline/analysis/labels.h"
#include "offline/analysis/units.h"
#include "offline/diff/change_table.h"
#include "offline/table/text.h"
#include "offline/views/layout.h"

namespace strobo::diff {
namespace {

using analysis::counted;
using analysis::HeaderLine;

double mean_duration(const std::vector<RunCosts>& side) {
    double sum = 0;
    for (const RunCosts& run : side) sum += run.seconds;
    return sum / static_cast<double>(side.size());
}

std::vector<std::string> labels_of(const std::vector<RunCosts>& side) {
    std::vector<std::string> labels(side.size());
    std::ranges::transform(side, labels.begin(), &RunCosts::label);
    return labels;
}

std::string side_text(const Comparison& comparison, const std::vector<RunCosts>& side) {
    const JobSize& size = side.front().size;
    const bool tells_size = size.ranks > 0 || comparison.sizes_differ();
    return fmt::format("{}: {}{}{}", fmt::join(labels_of(side), ", "), analysis::seconds_label(mean_duration(side)),
                       side.size() > 1 ? " on average" : "", tells_size ? ", " + size.label() : "");
}

/// "1.00 s to 2.00 s (+100%)"
std::string change_text(const Measure& measure, const Change& change) {
    const auto figure = [&](double value) { return analysis::figure_label(measure.metric, value); };
    const std::string relative = relative_change(change);
    return fmt::format("{} to {}{}", figure(change.before), figure(change.after),
                       relative.empty() ? "" : " (" + relative + ")");
}

std::string sum_label(const Comparison& comparison, const Measure& measure) {
    const profile::Metric& metric = measure.metric;
    if (metric.combine == profile::Combine::peak) return metric.name + " at the peak";
    // Several threads' seconds add up to more than any clock on the wall has shown.
    const bool of_threads = measure.is_time() && comparison.before.front().wall_clock &&
                            std::ranges::any_of(comparison.runs(), [](auto* run) { return run->lanes > 1; });
    return (of_threads ? "thread-seconds on and off the CPU" : metric.name) +
           (comparison.options.per_rank ? " a rank" : "");
}

std::string total_text(const Comparison& comparison, size_t index) {
    const Measure& measure = comparison.measures[index];
    const Row& total = comparison.total;
    const char* verdict = verdict_name(measure, total.judged(index).verdict);
    const std::string sum = sum_label(comparison, measure) + " " + change_text(measure, total.changes[index]);
    if (index != 0 || !total.slowest) return fmt::format("{}: {}", sum, verdict);
    return fmt::format("{} {}: {}; {}",
                       comparison.before.front().job_is_elapsed ? "elapsed time" : "selected time of the slowest",
                       change_text(measure, total.judged(0)), verdict, sum);
}

size_t functions_tested(const Comparison& comparison) {
    return static_cast<size_t>(std::ranges::count_if(
        comparison.functions, [&](const Row& row) { return row.judged(comparison.judged_measure).tested; }));
}

std::string verdicts_text(const Comparison& comparison) {
    const auto tally = [&](Verdict verdict) {
        const auto count = std::ranges::count(comparison.functions, verdict, [&](const Row& row) {
            return row.judged(comparison.judged_measure).verdict;
        });
        return fmt::format("{} {}", count, verdict_name(comparison.measures[comparison.judged_measure], verdict));
    };
    return fmt::format("{} and {}, of {} with enough samples to test", tally(Verdict::more), tally(Verdict::less),
                       functions_tested(comparison));
}

std::string noise_text(const Comparison& comparison) {
    if (comparison.covers_runs())
        return "Intervals cover sampling and run-to-run noise, and hold at 95% for all functions together.";
    return fmt::format(
        "One run a side: intervals cover sampling noise only, and a change under {:.3g}% stays unclear. For run-to-run "
        "noise, give several runs with --before and --after.",
        100 * comparison.least_change);
}

std::string scaling_text(const Comparison& comparison) {
    std::vector<Row> limits;
    std::ranges::copy_if(comparison.functions, std::back_inserter(limits),
                         [](const Row& row) { return row.scaled.limit != Limit::none; });
    std::ranges::stable_sort(limits, std::greater{}, [](const Row& row) { return row.scaled.lost_seconds; });
    std::vector<std::string> names;
    for (const Row& row : limits) names.push_back(table::without_template_arguments(row.name));
    constexpr size_t kMostNamed = 3;
    if (names.size() > kMostNamed) {
        names[kMostNamed] = fmt::format("and {} more", names.size() - kMostNamed);
        names.resize(kMostNamed + 1);
    }
    const auto efficiency = comparison.total.scaled.efficiency();
    return fmt::format(
        "{}{}. Seconds in the table are those of the slowest rank or thread.",
        efficiency ? analysis::percent_label(*efficiency) + " efficient. " : "",
        names.empty() ? "Nothing clearly fails to scale" : fmt::format("Failing to scale: {}", fmt::join(names, ", ")));
}

std::vector<std::string> run_warnings(const Comparison& comparison) {
    std::vector<std::string> warnings = warnings_of(comparison.runs());
    for (const auto& [side, name] : {std::pair{&comparison.before, "before"}, {&comparison.after, "after"}}) {
        if (comparison.is_cut_short(*side))
            warnings.push_back(fmt::format("a run was killed, so the figures {} are only lower bounds", name));
    }
    if (std::ranges::all_of(comparison.runs(), &RunCosts::is_cut_short))
        warnings.emplace_back(
            "every run was killed, so the verdicts are about the parts that ran, and not the whole job");
    const Program& before = comparison.before.front().program;
    const Program& after = comparison.after.front().program;
    if (before.name != after.name && are_different(before, after))
        warnings.push_back(fmt::format("{} and {} seem to be different programs", before.name, after.name));
    return warnings;
}

std::vector<HeaderLine> header_of(const Comparison& comparison) {
    using Kind = HeaderLine::Kind;
    std::vector<HeaderLine> header = {{Kind::fact, "Before", side_text(comparison, comparison.before)},
                                      {Kind::fact, "After", side_text(comparison, comparison.after)}};
    for (size_t index = 0; index < comparison.measures.size(); ++index) {
        if (comparison.measures[index].has_total)
            header.push_back({Kind::insight, "Total", total_text(comparison, index)});
    }
    header.push_back({Kind::insight, comparison.by() == "function" ? "Functions" : "Rows", verdicts_text(comparison)});
    if (comparison.sizes_differ()) header.push_back({Kind::insight, "Scaling", scaling_text(comparison)});
    if (const auto percent = comparison.options.fail_above_percent) {
        header.push_back(comparison.failures.empty()
                             ? HeaderLine{Kind::insight, "Gate",
                                          fmt::format("passed: nothing is clearly worse by more than {}%", *percent)}
                             : HeaderLine{Kind::warning, "Gate", "failed: " + gate_failure(comparison)});
    }
    for (const std::string& warning : run_warnings(comparison)) header.push_back({Kind::warning, "Warning", warning});
    if (!comparison.joined_rows.empty()) {
        header.push_back({Kind::note, "Joined",
                          "The runs divide some code differently among functions, so these rows are sums, in which "
                          "changes can cancel out: " +
                              analysis::some_of(comparison.joined_rows) + "."});
    }
    header.push_back({Kind::note, "Noise", noise_text(comparison)});
    return header;
}

std::string comparison_json(const Comparison& comparison, const table::Table& rows) {
    using Json = nlohmann::ordered_json;
    const auto side_json = [](const std::vector<RunCosts>& side) {
        return Json{{"profiles", labels_of(side)},
                    {"ranks", side.front().size.ranks},
                    {"threads", side.front().size.threads},
                    {"seconds", mean_duration(side)}};
    };
    Json gate;
    if (const auto percent = comparison.options.fail_above_percent) {
        gate = {{"percent", *percent}, {"passed", comparison.failures.empty()}, {"failures", Json::array()}};
        for (const Row& row : comparison.failures) gate["failures"].push_back(row.name);
    }
    Json document = {{"schema", 1},
                     {"clock", comparison.before.front().wall_clock ? "wall" : "cpu"},
                     {"by", comparison.by()},
                     {"per_rank", comparison.options.per_rank},
                     {"noise", comparison.covers_runs() ? "sampling and run-to-run" : "sampling only"},
                     {"before", side_json(comparison.before)},
                     {"after", side_json(comparison.after)},
                     {"functions_tested", functions_tested(comparison)},
                     {"gate", gate},
                     {"warnings", run_warnings(comparison)},
                     {"totals", table::to_json(change_table(comparison, {comparison.total}).table).front()}};
    document["rows"] = table::to_json(rows);
    return table::json_text(document);
}

void sort_changes(const Comparison& comparison, const std::string& column, table::Table& rows) {
    for (const Measure& measure : comparison.measures) {
        // As a heading, or in a key such as change_events.NAME.
        if (!measure.total_only || !boost::iends_with("." + column, "." + analysis::key_of(measure.metric))) continue;
        throw std::runtime_error(fmt::format("{} is only a total, so it can't sort functions. --deltas places it.",
                                             table::printable(measure.metric.name)));
    }
    table::sort_rows(rows, column);
}

/// By default: each function with a verdict of any kind, and the most changed of the rest that were tested.
std::vector<Row> rows_worth_reading(const Comparison& comparison) {
    constexpr size_t kUsualRows = 12;
    std::vector<Row> rows;
    for (const Row& row : comparison.functions) {
        bool clear = row.scaled.limit != Limit::none;
        for (size_t index = 0; index < row.changes.size(); ++index)
            clear = clear || row.judged(index).verdict != Verdict::unclear;
        if (clear || (rows.size() < kUsualRows && row.judged(comparison.judged_measure).tested)) rows.push_back(row);
    }
    return rows;
}

}  // namespace

std::string gate_failure(const Comparison& comparison) {
    const Row& worst = comparison.failures.front();
    const Change& change = worst.judged(comparison.judged_measure);
    if (comparison.fails_by_kill_alone) return "a run was killed, so it may be past the limit";
    const size_t others = comparison.failures.size() - 1;
    return table::printable(fmt::format("{} is past the limit of {}% ({}){}",
                                        table::without_template_arguments(worst.name),
                                        comparison.options.fail_above_percent.value_or(0), relative_change(change),
                                        others > 0 ? ", with " + counted(others, "other") : ""));
}

views::Report present(const Comparison& comparison, const views::Request& request, const table::Style& style) {
    const bool chooses_rows = request.for_reading() && !request.limit && request.sort.empty();
    views::View view = change_table(comparison, chooses_rows ? rows_worth_reading(comparison) : comparison.functions);
    if (!request.sort.empty()) sort_changes(comparison, request.sort, view.table);
    if (request.limit > 0 && request.limit < view.table.rows.size()) view.table.rows.resize(request.limit.value_or(0));
    if (request.for_reading()) {
        if (const size_t left_out = comparison.functions.size() - view.table.rows.size(); left_out > 0) {
            view.footnotes.insert(view.footnotes.begin(),
                                  counted(left_out, "more " + comparison.by()) + "; --limit 0 shows all.");
        }
        const auto header = header_of(comparison);
        return {request.format == "text" ? views::as_text(header, view, style) : views::as_markdown(header, view)};
    }
    std::vector<std::string> warnings = run_warnings(comparison);
    for (std::string& warning : warnings) warning = table::printable(warning);
    return {request.format == "csv" ? table::to_csv(view.table) : comparison_json(comparison, view.table), warnings};
}

}  // namespace strobo::diff
