#include "offline/views/screen.h"

#include <fmt/core.h>
#include <algorithm>
#include <sstream>

#include "offline/analysis/labels.h"
#include "offline/table/text.h"

namespace strobo::views {
namespace {

constexpr size_t kScreenWidth = 100;
constexpr size_t kScreenHeight = 39;  ///< The prompt takes the 40th line.
constexpr size_t kFewestRows = 5;

std::vector<std::string> column_texts(const table::Table& table, size_t column) {
    std::vector<std::string> texts;
    texts.reserve(table.rows.size());
    for (const table::Row& row : table.rows) texts.push_back(table::cell_text(row[column], table.columns[column].unit));
    return texts;
}

bool is_silent(const table::Table& table, size_t index) {
    const table::Column& column = table.columns[index];
    const std::vector<std::string> texts = column_texts(table, index);
    if (column.key == "total_share") {
        const auto self = std::ranges::find(table.columns, "share", &table::Column::key);
        return texts == column_texts(table, self - table.columns.begin());
    }
    if (column.dispensable == 0) return false;
    if (table::holds_words(column.unit)) {
        // Markers have no module.
        const auto named = std::ranges::find_if(texts, [](const std::string& text) { return !text.empty(); });
        return std::all_of(named, texts.end(), [&](const std::string& text) { return text.empty() || text == *named; });
    }
    // Rank 0 is no zero.
    const char* const telling = column.unit == table::Unit::integer ? "0123456789" : "123456789";
    return std::ranges::all_of(
        texts, [&](const std::string& text) { return text.find_first_of(telling) == std::string::npos; });
}

/// With the lines that a terminal would have to break.
size_t height_on_screen(const std::string& text, size_t width) {
    size_t height = 0;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) height += table::wrapped(line, width).size();
    return height;
}

}  // namespace

void abridge_with_columns(View& view, size_t limit) {
    const auto is_quiet = [&](size_t column) { return std::ranges::count(view.quiet, column) > 0; };
    std::erase_if(view.telling, is_quiet);
    abridge(view, limit, false);
    std::vector<table::Column>& columns = view.table.columns;
    bool hid_previous = false;
    for (size_t index = 0; index < columns.size(); ++index) {
        if (columns[index].heading.empty()) continue;
        // A margin goes with its figure.
        if (!table::is_margin(columns[index].unit)) hid_previous = is_quiet(index) || is_silent(view.table, index);
        if (hid_previous) columns[index].heading.clear();
    }
}

std::string as_one_screen(std::vector<analysis::HeaderLine> header, const View& view, size_t most_rows,
                          table::Style style) {
    style.preferred_width = kScreenWidth;
    table::Style plain = style;
    plain.color = false;
    const size_t width = style.width > 0 ? style.width : kScreenWidth;
    const auto shortened = [&](size_t rows) {
        View shown = view;
        abridge_with_columns(shown, rows);
        return shown;
    };
    View shown = shortened(most_rows);
    const auto excess = [&] {
        const size_t height = height_on_screen(as_text(header, shown, plain), width);
        return height - std::min(height, kScreenHeight);
    };
    for (size_t rows = most_rows; rows > kFewestRows && excess() > 0;) {
        rows -= std::min(excess(), rows - kFewestRows);
        shown = shortened(rows);
    }

    const auto is_note = [](const analysis::HeaderLine& line) { return line.kind == analysis::HeaderLine::Kind::note; };
    size_t left_out = 0;
    while (excess() > 0 && std::ranges::count_if(header, is_note) > 1) {
        auto last = std::find_if(header.rbegin(), header.rend(), is_note);
        // The last note counts those that it stands for.
        if (left_out > 0)
            last = std::find_if(std::reverse_iterator(header.erase(last.base() - 1)), header.rend(), is_note);
        last->text = fmt::format("… and {}; --limit 0 shows all.", analysis::counted(++left_out, "more note"));
    }
    return as_text(header, shown, style);
}

}  // namespace strobo::views
