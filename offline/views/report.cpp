#include "offline/views/report.h"

#include <fmt/core.h>
#include <strings.h>
#include <algorithm>
#include <stdexcept>

#include "offline/analysis/code_split.h"
#include "offline/analysis/labels.h"
#include "offline/analysis/units.h"
#include "offline/table/text.h"
#include "offline/views/machine_code_views.h"
#include "offline/views/report_json.h"
#include "offline/views/screen.h"

namespace strobo::views {
namespace {

using FlatView = std::pair<std::string_view, View (*)(const Subject&)>;
constexpr std::array kFlatViews = {
    FlatView{"function", function_view},   FlatView{"module", module_view},
    FlatView{"line", line_view},           FlatView{"thread", thread_view},
    FlatView{"process", process_view},     FlatView{"rank", rank_view},
    FlatView{"step", step_view},           FlatView{"activity", activity_view},
    FlatView{"mpi-call", mpi_call_view},   FlatView{"region", region_view},
    FlatView{"kind", kind_view},           FlatView{"message-size", message_size_view},
    FlatView{"rank-pair", rank_pair_view}, FlatView{"loop", loop_view},
};

/// The user's own come first, so that they are the last to be left out, and replace built-in ones of their name.
std::vector<metrics::Metric> derived_metrics(const analysis::Selection& selection, const Request& request) {
    const std::vector<std::string> names = event_names(selection.profile());
    std::vector<metrics::Metric> derived;
    const auto add = [&](const metrics::Metric& metric) {
        const bool is_new = std::ranges::find(derived, metric.key, &metrics::Metric::key) == derived.end();
        if (is_new) derived.push_back(metric);
        return is_new;
    };
    for (const std::string& definition : request.metrics) {
        if (add(metrics::parse_metric(definition, names))) continue;
        throw std::runtime_error(
            fmt::format("'{}' defines a metric again. Give each its own name.", table::printable(definition)));
    }
    std::ranges::for_each(metrics::builtin_metrics(names), add);
    return derived;
}

View make_view(const Subject& subject, const Request& request) {
    constexpr double kLeastPercentToRead = 0.5;
    const bool needs_stacks = request.by == "tree" || request.by == "calls";
    if (needs_stacks && !subject.selection.profile().run.stacks) {
        throw std::runtime_error("this profile has no call stacks. Run the program again without --no-stacks.");
    }
    constexpr std::array kViewsOfTotals = {"thread", "process", "rank", "step", "region"};
    if (std::ranges::find(kViewsOfTotals, request.by) == kViewsOfTotals.end())
        subject.selection.require_places(subject.selection.metric());
    if (request.by == "tree") {
        return tree_view(subject,
                         request.least_percent.value_or(request.for_reading() ? kLeastPercentToRead : 0) / 100);
    }
    if (request.by == "allocation") return allocation_view(subject);
    if (request.by == "file") return file_view(subject);
    if (request.by == "calls") return calls_view(subject, request.function);
    if (request.by == "source") return source_view(subject, request.function);
    if (request.by == "assembly") return assembly_view(subject, request.function);
    return std::ranges::find(kFlatViews, request.by, &FlatView::first)->second(subject);
}

/// Returns whether it sorted.
bool sort_as_asked(View& view, const analysis::Selection& selection, const Request& request) {
    if (!request.sort.empty()) {
        if (!view.sortable)
            throw std::runtime_error("a tree can't be sorted by a column. --event ranks it by an event.");
        for (const auto& [column, event] : view.withheld) {
            if (strcasecmp(column.c_str(), request.sort.c_str()) == 0) selection.refuse_places(event);
        }
        table::sort_rows(view.table, request.sort);
        return true;
    }
    // Threads, processes and ranks are otherwise in their natural order.
    if (view.keep != View::Keep::both_ends || !selection.is_event(selection.metric())) return false;
    table::sort_rows(view.table, "events." + analysis::key_of(selection.about(selection.metric())));
    return true;
}

bool lists_code(const Request& request) {
    return request.by == "function" || request.by == "line" || request.by == "module" || request.by == "kind";
}

/// Whether a reader is better served by the --own table than by the one that they get by default.
bool libraries_hide_own_code(const analysis::Selection& selection, const Request& request) {
    constexpr double kMuch = 0.25;
    const analysis::Filters& filters = selection.filters();
    // Whoever names a module or a function, or asks for offsets or native frames, wants to look inside.
    const bool looks_inside = !filters.module.empty() || !filters.function.empty() || filters.offsets || filters.native;
    if (!request.for_reading() || request.by != "function" || request.keep_libraries || filters.own || looks_inside)
        return false;
    return !selection.is_total_only(selection.metric()) && analysis::share_hidden_by_libraries(selection) > kMuch;
}

/// A row's self figure is otherwise taken for that of its own instructions.
void explain_moved_costs(View& view, const analysis::Selection& selection, const Request& request, bool unasked) {
    const bool names_functions =
        request.by == "function" || request.by == "line" || request.by == "tree" || request.by == "calls";
    if (unasked) {
        view.footnotes.emplace_back(
            "This is the --own table: libraries count under your functions. --no-own lists them.");
    }
    if (selection.filters().own && selection.estimates_stacks(selection.metric()) && names_functions) {
        view.footnotes.emplace_back("A library's count is shared among your functions as its time is.");
    }
    if (!names_functions) return;
    if (const auto stripped = analysis::libraries_shown_by_entry(selection); !stripped.empty()) {
        view.footnotes.push_back(fmt::format("Unnamed code in {} counts under exported functions; --offsets lists it.",
                                             analysis::some_of(stripped)));
    }
}

}  // namespace

std::string text_to_read(Draft draft, const Request& request, const table::Style& style) {
    auto& [header, view, sorted] = draft;
    constexpr size_t kScreenful = 20;
    const size_t screenful = sorted ? kScreenful : std::clamp<size_t>(view.leading_rows, 1, kScreenful);
    if (request.format == "text" && request.by == "function" && !request.limit && !sorted)
        return as_one_screen(header, view, screenful, style);
    // A limit of the user's own is kept to the row.
    if (request.limit && view.keep == View::Keep::first) view.telling.clear();
    const size_t limit = request.limit.value_or(view.keep == View::Keep::all ? 0 : screenful);
    if (lists_code(request) && !sorted && limit > 0) {
        abridge_with_columns(view, limit);
    } else {
        abridge(view, limit, sorted);
    }
    return request.format == "text" ? as_text(header, view, style) : as_markdown(header, view);
}

namespace {

std::vector<std::string> warnings_among(const std::vector<analysis::HeaderLine>& header) {
    std::vector<std::string> warnings;
    for (const analysis::HeaderLine& entry : header) {
        if (entry.kind != analysis::HeaderLine::Kind::warning) continue;
        warnings.push_back(table::printable(entry.label + ": " + entry.text));
    }
    return warnings;
}

}  // namespace

std::vector<std::string> flat_views() {
    std::vector<std::string> names;
    names.reserve(kFlatViews.size());
    for (const FlatView& view : kFlatViews) names.emplace_back(view.first);
    return names;
}

std::vector<std::string> warnings_of(const analysis::Selection& selection) {
    return warnings_among(analysis::header_lines(selection, analysis::summarise(selection)));
}

Report report(const analysis::Selection& selection, const Request& request, const table::Style& style) {
    return report_through(selection, request,
                          [&](Draft draft) { return text_to_read(std::move(draft), request, style); });
}

Report report_through(const analysis::Selection& selection, const Request& request,
                      const std::function<std::string(Draft)>& lay_out) {
    const analysis::Summary summary = analysis::summarise(selection);
    const bool turns_to_own = libraries_hide_own_code(selection, request);
    const analysis::Selection shown = turns_to_own ? selection.by_own_code() : selection;
    const Subject subject{shown, summary, derived_metrics(selection, request), request.for_reading()};
    const findings::Diagnosis diagnosis =
        request.format == "csv" ? findings::Diagnosis{} : findings::diagnose(selection);
    const std::vector<analysis::HeaderLine> header = findings::header_with(diagnosis, selection, summary);
    View view = make_view(subject, request);
    const bool sorted = sort_as_asked(view, selection, request);
    if (request.for_reading()) {
        explain_moved_costs(view, shown, request, turns_to_own);
        return {lay_out({header, std::move(view), sorted})};
    }
    if (const size_t limit = request.limit.value_or(0); limit > 0 && limit < view.table.rows.size()) {
        view.table.rows.resize(limit);
    }
    return {
        request.format == "csv" ? table::to_csv(view.table) : report_json(subject, diagnosis, request.by, view.table),
        warnings_among(header)};
}

}  // namespace strobo::views
