// The function table has the columns of the terminal's, so the two can't disagree.

#include <nlohmann/json.hpp>
#include <set>

#include "offline/export/page/page_data.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"
#include "offline/views/kind_columns.h"

namespace strobo::exports::page {
namespace {

constexpr size_t kMostTableCells = 60'000;

views::View view_of_functions(const Context& context) {
    const std::vector<std::string> events = views::event_names(context.profile);
    return views::function_view({context.selection, context.summary, metrics::builtin_metrics(events)});
}

std::vector<size_t> figure_columns(const table::Table& table) {
    std::vector<size_t> shown;
    for (size_t index = 0; index < table.columns.size(); ++index) {
        const table::Column& column = table.columns[index];
        const bool words = column.unit == table::Unit::text || column.unit == table::Unit::symbol;
        if (!column.heading.empty() && (!words || column.heading == views::kKindsHeading)) shown.push_back(index);
    }
    return shown;
}

Json sort_key(const table::Cell& cell) {
    if (const auto* figure = std::get_if<double>(&cell)) return *figure;
    if (const auto* whole = std::get_if<int64_t>(&cell)) return *whole;
    return nullptr;
}

}  // namespace

Json table_data(Context& context) {
    const views::View view = view_of_functions(context);
    const std::vector<uint32_t> row_functions = views::ranked_groups(context.selection, context.function_sums);
    const std::vector<size_t> shown = figure_columns(view.table);
    Json columns = Json::array();
    std::set<std::string> notes(view.footnotes.begin(), view.footnotes.end());
    for (const size_t index : shown) {
        const table::Column& column = view.table.columns[index];
        if (!column.note.empty()) notes.insert(column.note);
        columns.push_back({{"heading", table::printable(column.heading)},
                           {"bar", column.key == "share" || column.key == "total_share"}});
    }

    std::vector<double> shares;
    for (const uint32_t function : row_functions) shares.push_back(prominence(context.function_sums, function));
    const std::vector<bool> kept = greatest(shares, kMostTableCells / shown.size());
    Json rows = Json::array();
    for (size_t row = 0; row < row_functions.size(); ++row) {
        if (!kept[row]) continue;
        Json texts = Json::array();
        Json values = Json::array();
        for (const size_t index : shown) {
            const table::Cell& cell = view.table.rows.at(row)[index];
            texts.push_back(table::cell_text(cell, view.table.columns[index].unit));
            values.push_back(sort_key(cell));
        }
        rows.push_back({{"function", context.list(row_functions[row])}, {"texts", texts}, {"values", values}});
    }
    const size_t left_out = row_functions.size() - rows.size();
    return {{"columns", columns}, {"rows", std::move(rows)}, {"leftOut", left_out}, {"footnotes", notes}};
}

}  // namespace strobo::exports::page
