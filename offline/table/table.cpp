#include "offline/table/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <stdexcept>

#include "offline/table/text.h"

namespace strobo::table {
namespace {

size_t column_named(const Table& table, const std::string& name) {
    const auto heading = [](const Column& column) {
        return column.heading.substr(0, column.heading.find_last_not_of("*~^") + 1);
    };
    const std::function<std::string(const Column&)> spellings[] = {&Column::heading, heading, &Column::path,
                                                                   &Column::key};
    for (const auto& spelling : spellings) {
        const auto found = std::ranges::find_if(table.columns, [&](const Column& column) {
            return !column.interval && strcasecmp(spelling(column).c_str(), name.c_str()) == 0;
        });
        if (found != table.columns.end()) return static_cast<size_t>(found - table.columns.begin());
    }
    std::vector<std::string> known;
    for (const Column& column : table.columns) {
        if (!column.key.empty() && !column.interval) known.push_back(column.path());
    }
    throw std::runtime_error(
        printable(fmt::format("no column '{}' to sort by. There are: {}.", name, fmt::join(known, ", "))));
}

std::optional<double> figure_in(const Cell& cell) {
    if (const auto* whole = std::get_if<int64_t>(&cell)) return static_cast<double>(*whole);
    if (const auto* real = std::get_if<double>(&cell); real != nullptr && std::isfinite(*real)) return *real;
    if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? 1 : 0;
    return std::nullopt;
}

bool sorts_before(const Cell& left, const Cell& right, Unit unit) {
    const auto left_figure = figure_in(left);
    const auto right_figure = figure_in(right);
    if (left_figure && right_figure) {
        return unit == Unit::integer ? *left_figure < *right_figure : *left_figure > *right_figure;
    }
    if (left_figure || right_figure) return left_figure.has_value();
    const auto* left_text = std::get_if<std::string>(&left);
    const auto* right_text = std::get_if<std::string>(&right);
    // By version order, so that rank 10 follows rank 9.
    return left_text != nullptr && (right_text == nullptr || strverscmp(left_text->c_str(), right_text->c_str()) < 0);
}

}  // namespace

void sort_rows(Table& table, const std::string& column) {
    const size_t index = column_named(table, column);
    const Unit unit = table.columns[index].unit;
    const int dispensable = table.columns[index].dispensable;
    for (Column& companion : table.columns) {
        if (companion.dispensable == dispensable) companion.dispensable = 0;
    }
    std::stable_sort(table.rows.begin(), table.rows.end(),
                     [&](const Row& left, const Row& right) { return sorts_before(left[index], right[index], unit); });
}

}  // namespace strobo::table
