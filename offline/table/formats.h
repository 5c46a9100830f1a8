#pragma once
// A format is a function from a table to text.

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "offline/table/table.h"

namespace strobo::table {

struct Style {
    size_t width = 0;  ///< In terminal cells; 0 for no limit.
    bool color = false;
    bool full_names = false;  ///< Keep template arguments.
    /// Without a `width`, luxuries are left out of a table that is wider than this, but no name is cut. 0 for none.
    size_t preferred_width = 0;
    /// Without a `width`, sentences are wrapped at this one, and the default report's table tries to fit it. 0 for
    /// none.
    size_t log_width = 0;

    /// The terminal's width and colour if `descriptor` is one, and plain otherwise.
    static Style of(int descriptor);

    /// That of sentences, or 0 for no limit.
    [[nodiscard]] size_t prose_width() const { return width > 0 ? width : log_width; }
    /// The text's lines. Without a `width`, a long name or path is never broken.
    [[nodiscard]] std::vector<std::string> lines_of(const std::string& text, size_t room) const;

    [[nodiscard]] std::string bold(const std::string& text) const;
    [[nodiscard]] std::string dim(const std::string& text) const;
    [[nodiscard]] std::string alert(const std::string& text) const;
};

/// Aligned columns under their headings. Names the columns that did not fit.
std::string to_text(const Table& table, const Style& style = {});
std::string to_markdown(const Table& table);
/// Text that stays text in Markdown.
std::string markdown_text(const std::string& raw);
/// One heading line, unless `headings` is false, and a line a row. No cell runs as a spreadsheet's formula.
std::string to_csv(const Table& table, bool headings = true);
/// An array with an object a row, to put into a document.
nlohmann::ordered_json to_json(const Table& table);
/// The document in ASCII, with a final newline; invalid UTF-8 becomes U+FFFD. An `indent` of -1 gives one line.
std::string json_text(const nlohmann::ordered_json& document, int indent = 1);

/// One cell as the text format shows it.
std::string cell_text(const Cell& cell, Unit unit);

/// Writes to the file, or to stdout if `path` is empty or "-". Throws if not all of it was written.
void write_output(const std::string& path, const std::string& text);
/// The style for `write_output(path, ...)`.
Style style_for(const std::string& path);

}  // namespace strobo::table
