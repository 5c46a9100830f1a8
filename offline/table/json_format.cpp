#include <nlohmann/json.hpp>

#include "offline/table/formats.h"

namespace strobo::table {
namespace {

using Json = nlohmann::ordered_json;

struct CellAsJson {
    Json operator()(Missing /*nothing*/) const { return nullptr; }
    Json operator()(const Interval& interval) const { return Json::array({interval.low, interval.high}); }
    Json operator()(const auto& value) const { return value; }
};

}  // namespace

Json to_json(const Table& table) {
    Json rows = Json::array();
    for (const Row& row : table.rows) {
        Json& object = rows.emplace_back(Json::object());
        for (size_t index = 0; index < table.columns.size(); ++index) {
            const Column& column = table.columns[index];
            if (column.key.empty()) continue;
            (column.group.empty() ? object : object[column.group])[column.key] = std::visit(CellAsJson{}, row[index]);
        }
    }
    return rows;
}

std::string json_text(const Json& document, int indent) {
    return document.dump(indent, ' ', true, Json::error_handler_t::replace) + '\n';
}

}  // namespace strobo::table
