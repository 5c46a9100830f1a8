#include "offline/stat/layout.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "offline/table/text.h"
#include "runtime/machine/text.h"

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

std::string remarks_on(const Session& session) {
    const bool some_in_user_mode = session.user_mode_only() && !session.channels().empty();
    std::string text = fmt::format("Source: {}.{}\n", fmt::join(session.source_names(), ", "),
                                   some_in_user_mode ? " perf_event counted user mode only." : "");
    std::map<std::string, std::vector<std::string>> names_by_problem;
    for (size_t event = 0; event < session.wanted().size(); event++) {
        const std::string problem = session.problem(event);
        if (!problem.empty()) names_by_problem[problem].push_back(table::printable(session.wanted()[event].event.name));
    }
    for (const auto& [problem, names] : names_by_problem) {
        text += fmt::format("Not counted: {}.\n  {}\n", fmt::join(names, ", "),
                            fmt::join(machine::split(problem, "\n"), "\n  "));
    }
    return text;
}

void add_remarks(nlohmann::ordered_json& document, const Session& session) {
    document["sources"] = session.source_names();
    auto& missing = document["missing"] = nlohmann::ordered_json::object();
    for (size_t event = 0; event < session.wanted().size(); event++) {
        const std::string problem = session.problem(event);
        if (!problem.empty()) missing[session.wanted()[event].event.name] = problem;
    }
}

}  // namespace strobo::stat
