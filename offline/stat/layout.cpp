#include "offline/stat/layout.h"

#include <algorithm>

#include "offline/table/text.h"

namespace strobo::stat {
namespace {

std::string text_of_columns(const table::Table& table, const std::vector<size_t>& columns, const table::Style& style) {
    table::Table part{.rows = std::vector<table::Row>(table.rows.size())};
    for (const size_t column : columns) {
        part.columns.push_back(table.columns[column]);
        for (size_t row = 0; row < table.rows.size(); row++) part.rows[row].push_back(table.rows[row][column]);
    }
    return to_text(part, style);
}

size_t widest_line(const std::string& text) {
    size_t widest = 0;
    for (size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
        widest = std::max(widest, table::display_width(std::string_view(text).substr(start, end - start)));
    }
    return widest;
}

}  // namespace

std::string compact_text(const table::Table& table, size_t leading, table::Style style) {
    const size_t width = std::exchange(style.width, 0);
    std::string text;
    std::vector<size_t> block;
    for (size_t column = 0; column < table.columns.size(); column++) {
        const auto is_missing = [&](const table::Row& row) {
            return std::holds_alternative<table::Missing>(row[column]);
        };
        if (column >= leading && std::ranges::all_of(table.rows, is_missing)) continue;
        block.push_back(column);
        if (width == 0 || block.size() <= leading + 1 || widest_line(text_of_columns(table, block, {})) <= width)
            continue;
        block.pop_back();
        text += text_of_columns(table, block, style) + '\n';
        block.resize(leading);
        block.push_back(column);
    }
    return text + text_of_columns(table, block, style);
}

}  // namespace strobo::stat
