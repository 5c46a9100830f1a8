#include "offline/scaling/presentation.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>

#include "offline/analysis/labels.h"
#include "offline/scaling/page.h"
#include "offline/scaling/tables.h"
#include "offline/scaling/verdict.h"
#include "offline/table/text.h"
#include "offline/views/layout.h"

namespace strobo::scaling {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array kLists = {"seconds", "speedup", "efficiency"};

/// Each group of columns becomes a list, with an item for each size.
Json rows_json(const table::Table& curves) {
    Json rows = table::to_json(curves);
    for (Json& row : rows) {
        for (const char* key : kLists) {
            Json items = Json::array();
            for (const Json& item : row[key]) items.push_back(item);
            row[key] = std::move(items);
        }
    }
    return rows;
}

std::string study_json(const Study& study, const table::Table& rows) {
    Json sizes = Json::array();
    for (const Size& size : study.sizes) {
        sizes.push_back({{"ranks", size.job.ranks},
                         {"threads", size.job.threads},
                         {"workers", size.job.workers()},
                         {"profiles", size.profiles},
                         {"command", size.command},
                         {"queued_seconds", size.queued_seconds}});
    }
    Json limits = Json::array();
    for (const Curve& row : study.rows) {
        if (row.limit() == diff::Limit::none) break;
        limits.push_back({{"name", row.name},
                          {"limit", name_of(row.limit())},
                          {"lost_seconds", row.points.back().lost_seconds},
                          {"text", limit_text(study, row)}});
    }
    return table::json_text({{"schema", 1},
                             {"clock", study.wall_clock ? "wall" : "cpu"},
                             {"by", study.by},
                             {"per_rank", study.per_rank},
                             {"sizes", sizes},
                             {"limits", limits},
                             {"warnings", study.warnings},
                             {"totals", rows_json(curve_table(study, {&study.job, 1})).front()},
                             {"rows", rows_json(rows)}});
}

/// By default: the rows that stop scaling, and the longest of the rest that have enough samples.
std::vector<Curve> curves_worth_reading(const Study& study, size_t usual_rows) {
    std::vector<Curve> curves;
    for (const Curve& row : study.rows) {
        if (row.limit() != diff::Limit::none || (curves.size() < usual_rows && row.points.back().tested))
            curves.push_back(row);
    }
    return curves;
}

/// The name of a list stands for its item at the largest size.
void sort_table(const Study& study, std::string column, table::Table& rows) {
    if (std::ranges::any_of(kLists, [&](const char* list) { return boost::iequals(column, list); }))
        column += "." + study.short_label(study.sizes.size() - 1);
    table::sort_rows(rows, column);
}

std::vector<std::string> footnotes_of(const Study& study, size_t rows_shown) {
    std::vector<std::string> notes;
    if (const size_t left_out = study.rows.size() - rows_shown; left_out > 0)
        notes.push_back(analysis::counted(left_out, "more " + study.by) + "; --limit 0 shows all.");
    notes.emplace_back("Seconds are self time on the slowest rank or thread.");
    return notes;
}

}  // namespace

views::Report present(const Study& study, const views::Request& request, const table::Style& style) {
    constexpr size_t kRowsOfText = 12;
    constexpr size_t kRowsOfPage = 50;
    const bool is_page = request.format == "html";
    const bool chooses_rows = (request.for_reading() || is_page) && !request.limit && request.sort.empty();
    table::Table rows = curve_table(
        study, chooses_rows ? curves_worth_reading(study, is_page ? kRowsOfPage : kRowsOfText) : study.rows);
    if (!request.sort.empty()) sort_table(study, request.sort, rows);
    if (request.limit > 0 && request.limit < rows.rows.size()) rows.rows.resize(request.limit.value_or(0));

    const std::vector<std::string> footnotes = footnotes_of(study, rows.rows.size());
    if (is_page) return {page_of(study, rows, footnotes, style.full_names)};
    if (request.for_reading()) {
        // The job's table comes between the header and the rows.
        const views::View job{.table = size_table(study)};
        const views::View view{.table = rows, .footnotes = footnotes};
        if (request.format == "markdown")
            return {views::as_markdown(header_of(study), job) + views::as_markdown({}, view)};
        return {views::as_text(header_of(study), job, style) + views::as_text({}, view, style)};
    }
    std::vector<std::string> warnings = study.warnings;
    for (std::string& warning : warnings) warning = table::printable(warning);
    if (request.format == "json") return {study_json(study, rows), warnings};
    rows.rows.insert(rows.rows.begin(), curve_table(study, {&study.job, 1}).rows.front());
    return {table::to_csv(rows), warnings};
}

}  // namespace strobo::scaling
