#include <algorithm>
#include <set>
#include <sstream>

#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::table {
namespace {

/// In a code span, markup, mentions and links are all plain text. Only the table's own bar needs an escape.
std::string code_span(const std::string& text) {
    if (text.empty()) return text;
    std::string fence = "`";
    while (text.find(fence) != std::string::npos) fence += '`';
    std::string escaped;
    for (const char character : text) {
        // A backslash just before the bar would cancel its escape.
        if (character == '|') escaped += escaped.ends_with('\\') ? " \\" : "\\";
        escaped += character;
    }
    const std::string space = fence.size() > 1 ? " " : "";
    return fence + space + escaped + space + fence;
}

/// Words that no Markdown dialect takes for anything else.
bool is_plain(const std::string& text) {
    return text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 %+-,") ==
           std::string::npos;
}

/// Brackets and stops around a word stay outside its code span.
std::string markdown_word(const std::string& word) {
    const size_t first = std::min(word.find_first_not_of('('), word.size());
    const size_t end = std::max(word.find_last_not_of(".,:;)") + 1, first);
    const std::string core = word.substr(first, end - first);
    const bool is_figure = core.find_first_not_of("0123456789.,%+-kMGTPE") == std::string::npos || core == "±";
    if (is_figure || is_plain(core)) return word;
    // A name such as "f(int)" keeps its own bracket.
    const size_t span_end = core.find('(') != std::string::npos && word[end] == ')' ? end + 1 : end;
    return word.substr(0, first) + code_span(word.substr(first, span_end - first)) + word.substr(span_end);
}

std::string markdown_cell(const Cell& cell, Unit unit) {
    const std::string text = cell_text(cell, unit);
    if (unit == Unit::symbol) return code_span(without_template_arguments(text));
    return !holds_words(unit) || is_plain(text) ? text : code_span(text);
}

template <class Field>
std::string markdown_line(const Table& table, Field field) {
    std::string line = "|";
    for (size_t index = 0; index < table.columns.size(); ++index) {
        if (!table.columns[index].heading.empty()) line += " " + field(table.columns[index], index) + " |";
    }
    return line + '\n';
}

}  // namespace

std::string markdown_text(const std::string& raw) {
    std::istringstream words(printable(raw));
    std::string text;
    for (std::string word; std::getline(words, word, ' ');) text += (text.empty() ? "" : " ") + markdown_word(word);
    return text;
}

std::string to_markdown(const Table& table) {
    std::string text = markdown_line(table, [](const Column& column, size_t) { return markdown_text(column.heading); });
    text += markdown_line(
        table, [](const Column& column, size_t) -> std::string { return holds_words(column.unit) ? ":--" : "--:"; });
    for (const Row& row : table.rows) {
        text += markdown_line(
            table, [&](const Column& column, size_t index) { return markdown_cell(row[index], column.unit); });
    }
    std::set<std::string> notes;
    for (const Column& column : table.columns) notes.insert(column.note);
    notes.erase("");
    for (const std::string& note : notes) text += '\n' + markdown_text(note) + '\n';
    return text;
}

}  // namespace strobo::table
