#include <fmt/format.h>
#include <fmt/ranges.h>
#include <cmath>
#include <cstdlib>

#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::table {
namespace {

std::string csv_text(const std::string& raw) {
    std::string text = printable(raw);
    // Spreadsheets run a cell that starts with one of these, quoted or not.
    const size_t first = text.find_first_not_of(' ');
    if (first != std::string::npos && text.find_first_of("=+-@") == first) text.insert(0, "'");
    if (text.find_first_of(",;\"") == std::string::npos) return text;
    std::string quoted = "\"";
    for (const char character : text) quoted.append(character == '"' ? 2 : 1, character);
    return quoted + '"';
}

std::string csv_figure(double value) {
    if (!std::isfinite(value)) return "";
    if (std::abs(value) >= 1e9) return fmt::format("{:.0f}", value);
    // A figure such as the mean of two whole nanoseconds lies midway between two results. Dropping its last bits first
    // keeps the order in which it was summed, which differs between a directory and its archive, from picking one.
    return fmt::format("{:.9g}", std::strtod(fmt::format("{:.12g}", value).c_str(), nullptr));
}

std::string csv_cell(const Cell& cell, const Column& column) {
    if (const auto* interval = std::get_if<Interval>(&cell)) {
        return csv_figure(interval->low) + ',' + csv_figure(interval->high);
    }
    if (column.interval) return ",";
    if (const auto* text = std::get_if<std::string>(&cell)) return csv_text(*text);
    if (const auto* real = std::get_if<double>(&cell)) return csv_figure(*real);
    if (const auto* whole = std::get_if<int64_t>(&cell)) return std::to_string(*whole);
    if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "true" : "false";
    return "";
}

std::string csv_heading(const Column& column) {
    if (!column.interval) return csv_text(column.path());
    return csv_text(column.path() + "_low") + ',' + csv_text(column.path() + "_high");
}

template <class Field>
std::string csv_line(const Table& table, Field field) {
    std::vector<std::string> fields;
    for (size_t index = 0; index < table.columns.size(); ++index) {
        if (!table.columns[index].key.empty()) fields.push_back(field(index));
    }
    return fmt::format("{}\n", fmt::join(fields, ","));
}

}  // namespace

std::string to_csv(const Table& table, bool headings) {
    std::string text;
    if (headings) text = csv_line(table, [&](size_t index) { return csv_heading(table.columns[index]); });
    for (const Row& row : table.rows) {
        text += csv_line(table, [&](size_t index) { return csv_cell(row[index], table.columns[index]); });
    }
    return text;
}

}  // namespace strobo::table
