// The text report's derived metrics, such as IPC. The page shows them while the whole of it is selected.

#include <nlohmann/json.hpp>

#include "offline/export/page/page_data.h"
#include "offline/table/formats.h"
#include "offline/table/text.h"
#include "offline/views/ranking.h"
#include "offline/views/view.h"

namespace strobo::exports::page {
namespace {

Json derived_columns(const Context& context, const analysis::Selection& selection,
                     const std::vector<metrics::Metric>& derived) {
    constexpr size_t kMostRows = 1000;
    Json columns = Json::array();
    if (derived.empty()) return columns;
    const table::Table table = views::function_view({selection, context.summary, derived}).table;
    const std::vector<uint32_t> functions = views::ranked_groups(
        selection, analysis::all_sums(selection, analysis::by_function(selection), analysis::Stacks::as_recorded));
    for (size_t at = 0; at < table.columns.size(); ++at) {
        const table::Column& column = table.columns[at];
        if (column.group != "metrics" || column.heading.empty()) continue;
        Json cells = Json::array();
        for (size_t row = 0; row < std::min(functions.size(), kMostRows); ++row) {
            const auto* value = std::get_if<double>(&table.rows[row][at]);
            if (const auto function = context.index_of(functions[row]); function && value != nullptr)
                cells.push_back(Json::array({*function, *value, table::cell_text(*value, column.unit)}));
        }
        if (!cells.empty()) columns.push_back({{"heading", table::printable(column.heading)}, {"cells", cells}});
    }
    return columns;
}

}  // namespace

Json derived_data(const Context& context, const analysis::Selection& shown) {
    const std::vector<metrics::Metric> derived = metrics::builtin_metrics(views::event_names(context.profile));
    return {{"all", shown.filters().own ? Json::array() : derived_columns(context, shown, derived)},
            {"own", derived_columns(context, shown.by_own_code(), derived)}};
}

}  // namespace strobo::exports::page
