#pragma once
// What every command prints. Cells hold raw figures and raw text; the formats in formats.h round and escape them.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace strobo::table {

struct Interval {
    double low = 0, high = 0;
};

/// A figure that was not measured: null in JSON, and blank elsewhere. So is a double that isn't finite.
using Missing = std::monostate;
using Cell = std::variant<Missing, std::string, int64_t, double, bool, Interval>;

template <class Value>
Cell or_missing(const std::optional<Value>& value) {
    if (!value) return {};
    if constexpr (std::is_integral_v<Value>) {
        return static_cast<int64_t>(*value);
    } else {
        return *value;
    }
}

/// How a column reads as text.
enum class Unit : uint8_t {
    text,            ///< Left-aligned, and cut at its end when there is no room.
    code,            ///< As text, but it needs more room to be of use: a line of source, or a command.
    symbol,          ///< As text, but it loses template arguments, then parameters, and then its front.
    integer,         ///< 12345: an id.
    count,           ///< 12,345
    short_count,     ///< 12.3k
    seconds,         ///< 1.23
    share,           ///< 0.123 reads 12.3%.
    margin,          ///< 0.012 reads ±1.2.
    change,          ///< 0.123 reads +12.3%, and infinity reads "new".
    count_margin,    ///< 12345 reads ±12.3k.
    number,          ///< Three significant digits: 0.0123, 1.23, 12.3G.
    bytes,           ///< 512 B, 1.50 MiB
    bytes_margin,    ///< ±1.50 MiB
    seconds_margin,  ///< ±1.23
};

constexpr bool holds_words(Unit unit) { return unit == Unit::text || unit == Unit::code || unit == Unit::symbol; }

/// Of the figure in the column before.
constexpr bool is_margin(Unit unit) {
    return unit == Unit::count_margin || unit == Unit::bytes_margin || unit == Unit::seconds_margin;
}

/// A column that is at least this dispensable is left out before any name of a usual length is cut.
constexpr int kLuxury = 300;
/// One that is at least this dispensable is also left out of very long lines in a pipe or a file.
constexpr int kDetail = 600;

struct Column {
    std::string key;      ///< Its name in JSON and CSV. Empty for a column of the text only.
    std::string heading;  ///< Its name in text. Empty for a column of JSON and CSV only.
    Unit unit = Unit::text;
    std::string group;  ///< The object that holds it in a JSON row, such as "events". In CSV: "events.KEY".
    /// Columns above 0 are left out of a terminal that is too narrow, the highest first.
    int dispensable = 0;
    bool interval = false;  ///< Its cells are Intervals: KEY_low and KEY_high in CSV.
    std::string note;       ///< Explains a mark in its heading, under a table that shows it.

    /// "KEY" or "GROUP.KEY".
    [[nodiscard]] std::string path() const { return group.empty() ? key : group + "." + key; }
};

using Row = std::vector<Cell>;

struct Table {
    std::vector<Column> columns;
    std::vector<Row> rows;  ///< Each has a cell for every column.
};

/// Sorts by the column with that key, path or heading, in any letter case: figures from the largest, text and ids from
/// the smallest, missing cells last. The column is then no longer dispensable. Throws, naming the columns, if there is
/// none.
void sort_rows(Table& table, const std::string& column);

}  // namespace strobo::table
