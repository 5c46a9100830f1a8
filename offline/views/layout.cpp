#include "offline/views/layout.h"

#include <fmt/core.h>
#include <algorithm>

#include "offline/analysis/labels.h"
#include "offline/table/text.h"

namespace strobo::views {
namespace {

using analysis::HeaderLine;

double figure_or_zero(const table::Cell& cell) {
    const auto* figure = std::get_if<double>(&cell);
    return figure != nullptr ? *figure : 0;
}

void keep_first(View& view, size_t limit, bool with_telling_rows) {
    constexpr double kTellingShare = 0.2;
    std::vector<table::Row>& rows = view.table.rows;
    std::vector<bool> kept(rows.size());
    std::fill_n(kept.begin(), limit, true);
    for (size_t index = 0; with_telling_rows && index < view.telling.size(); ++index) {
        const size_t column = view.telling[index];
        double sum = 0;
        for (const table::Row& row : rows) sum += figure_or_zero(row[column]);
        for (size_t row = limit; row < rows.size(); ++row) {
            if (figure_or_zero(rows[row][column]) > kTellingShare * sum) kept[row] = true;
        }
    }
    std::vector<table::Row> shown;
    for (size_t row = 0; row < rows.size(); ++row) {
        if (kept[row]) shown.push_back(std::move(rows[row]));
    }
    rows = std::move(shown);
}

void keep_both_ends(View& view, size_t limit) {
    std::vector<table::Row>& rows = view.table.rows;
    const size_t column = view.telling.front();
    std::ranges::stable_sort(rows, std::greater{}, [&](const table::Row& row) { return figure_or_zero(row[column]); });
    const auto lowest = static_cast<ptrdiff_t>(limit / 4);
    const auto gap = rows.erase(rows.begin() + static_cast<ptrdiff_t>(limit) - lowest, rows.end() - lowest);
    if (lowest == 0) return;
    const auto first_shown = std::ranges::find_if(view.table.columns, [](auto& one) { return !one.heading.empty(); });
    rows.emplace(gap, view.table.columns.size())->at(static_cast<size_t>(first_shown - view.table.columns.begin())) =
        "…";
}

std::string header_text(const std::vector<HeaderLine>& header, const table::Style& style) {
    constexpr size_t kHanging = 2;
    size_t indent = 0;
    for (const HeaderLine& entry : header) indent = std::max(indent, entry.label.size() + 1);
    const size_t room = style.prose_width() == 0 ? 0 : std::max(style.prose_width(), indent + 2 * kHanging) - indent;
    std::string text;
    std::string_view previous;
    for (const HeaderLine& entry : header) {
        std::string label = entry.label == previous ? "" : entry.label;
        previous = entry.label;
        // A command line can fill a screen by itself.
        constexpr size_t kMostLines = 3;
        std::string words = table::printable(entry.text);
        if (style.width > 0 && entry.label == "Program") words = table::cut_end(words, kMostLines * room);
        std::vector<std::string> lines = style.lines_of(words, room);
        // Later lines hang, so that they don't read as entries of their own.
        if (lines.size() > 1) lines = style.lines_of(words, room - kHanging);
        for (size_t later = 1; later < lines.size(); ++later) lines[later].insert(0, kHanging, ' ');
        for (const std::string& line : lines) {
            const bool warns = entry.kind == HeaderLine::Kind::warning;
            text += (warns ? style.alert(label) : style.bold(label)) + std::string(indent - label.size(), ' ');
            text += (entry.kind == HeaderLine::Kind::note ? style.dim(line) : line) + '\n';
            label.clear();
        }
    }
    return text;
}

}  // namespace

void abridge(View& view, size_t limit, bool sorted) {
    const size_t rows = view.table.rows.size();
    if (limit == 0 || rows <= limit) return;
    const bool by_ends = view.keep == View::Keep::both_ends && !sorted;
    if (by_ends) {
        keep_both_ends(view, limit);
    } else {
        keep_first(view, limit, !sorted && view.keep == View::Keep::first);
    }
    const size_t left_out = rows - (by_ends ? limit : view.table.rows.size());
    if (left_out == 0) return;
    const std::string order =
        by_ends ? " between the most and the least " + view.table.columns[view.telling.front()].heading : "";
    view.footnotes.insert(view.footnotes.begin(),
                          fmt::format("{}{}; --limit 0 shows all.", analysis::counted(left_out, "more row"), order));
}

std::string as_text(const std::vector<HeaderLine>& header, const View& view, const table::Style& style) {
    std::string text = header_text(header, style);
    text += '\n' + (view.table.rows.empty() ? "Nothing to show.\n" : table::to_text(view.table, style));
    for (const std::string& footnote : view.footnotes) {
        for (const std::string& line : style.lines_of(table::printable(footnote), style.prose_width()))
            text += style.dim(line) + '\n';
    }
    return text;
}

std::string as_markdown(const std::vector<HeaderLine>& header, const View& view) {
    std::string text;
    for (const HeaderLine& entry : header)
        text += fmt::format("- **{}:** {}\n", entry.label, table::markdown_text(entry.text));
    if (!view.table.rows.empty()) text += '\n' + table::to_markdown(view.table);
    for (const std::string& footnote : view.footnotes) text += '\n' + table::markdown_text(footnote) + '\n';
    return text;
}

}  // namespace strobo::views
