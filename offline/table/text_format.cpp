#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <span>

#include "offline/table/formats.h"
#include "offline/table/text.h"

namespace strobo::table {
namespace {

constexpr size_t kGap = 2;
/// Columns are left out before names get narrower than these.
constexpr size_t kReadableCode = 36;
constexpr size_t kReadableSymbol = 26;
constexpr size_t kReadableText = 14;
constexpr size_t kNarrowestName = 4;
/// Luxuries are left out before names get narrower than this many times their readable width.
constexpr size_t kRoomy = 2;
/// Where names are never cut, no column is left out to make room for more of one than this.
constexpr size_t kLongName = 64;

constexpr size_t readable(Unit unit) {
    if (unit == Unit::code) return kReadableCode;
    return unit == Unit::symbol ? kReadableSymbol : kReadableText;
}

/// A column as it will be printed.
struct Strip {
    const Column* column;
    std::array<std::string, 2> heading;
    std::vector<std::string> cells;
    size_t width = 0;
    size_t indent = 0;  ///< The deepest.

    [[nodiscard]] size_t needed_width(size_t roominess) const {
        if (!holds_words(column->unit)) return width;
        return std::min(width, indent + (column->unit == Unit::text ? 1 : roominess) * readable(column->unit));
    }
};

/// The spaces, and the strokes of a tree, that `text` starts with.
std::string_view indentation(std::string_view text) {
    size_t end = 0;
    for (size_t before = 1; before != end;) {
        before = end;
        for (const std::string_view stroke : {" ", "│", "├", "└"}) {
            if (text.substr(end).starts_with(stroke)) end += stroke.size();
        }
    }
    return text.substr(0, end);
}

/// A heading much wider than its figures takes two lines, broken near its middle.
std::array<std::string, 2> heading_lines(const std::string& heading, size_t cell_width) {
    constexpr size_t kShortHeading = 7;
    const auto longer_half = [&](size_t at) { return std::max(at + 1, heading.size() - at - 1); };
    size_t best = heading.size();
    // The unit "s" doesn't get a line to itself.
    for (size_t at = 1; at + 2 < heading.size(); ++at) {
        const bool breaks = std::string_view(" -_:/.").find(heading[at]) != std::string_view::npos;
        if (breaks && (best == heading.size() || longer_half(at) < longer_half(best))) best = at;
    }
    if (best == heading.size() || display_width(heading) <= std::max(cell_width, kShortHeading)) return {"", heading};
    return {heading.substr(0, heading[best] == ' ' ? best : best + 1), heading.substr(best + 1)};
}

Strip strip_of(const Table& table, size_t index, const Style& style) {
    Strip strip{.column = &table.columns[index]};
    for (const Row& row : table.rows) {
        std::string text = cell_text(row[index], strip.column->unit);
        if (strip.column->unit == Unit::symbol && !style.full_names) text = without_template_arguments(text);
        strip.width = std::max(strip.width, display_width(text));
        if (strip.column->unit == Unit::symbol) strip.indent = std::max(strip.indent, display_width(indentation(text)));
        strip.cells.push_back(std::move(text));
    }
    strip.heading = heading_lines(printable(strip.column->heading), strip.width);
    for (const std::string& line : strip.heading) strip.width = std::max(strip.width, display_width(line));
    return strip;
}

template <class Width>
size_t line_width(const std::vector<Strip>& strips, Width width_of) {
    size_t sum = 0;
    for (const Strip& strip : strips) sum += std::invoke(width_of, strip) + kGap;
    return sum - std::min(sum, kGap);
}

/// Returns the headings of those it left out. Columns that are equally dispensable go together.
std::vector<std::string> leave_out_columns(std::vector<Strip>& strips, size_t width, int least_dispensable,
                                           bool keeps_names) {
    std::vector<std::string> left_out;
    while (true) {
        int highest = 0;
        for (const Strip& strip : strips) highest = std::max(highest, strip.column->dispensable);
        const auto needed = [&](const Strip& strip) {
            return keeps_names ? std::min(strip.width, kLongName) : strip.needed_width(highest >= kLuxury ? kRoomy : 1);
        };
        if (highest < least_dispensable || line_width(strips, needed) <= width) break;
        const auto goes = [&](const Strip& strip) { return strip.column->dispensable == highest; };
        auto place = left_out.begin();
        for (const Strip& strip : strips) {
            if (goes(strip) && !is_margin(strip.column->unit))
                place = left_out.insert(place, printable(strip.column->heading)) + 1;
        }
        std::erase_if(strips, goes);
    }
    return left_out;
}

void narrow_names(std::vector<Strip>& strips, size_t width) {
    const auto spare = [](const Strip& strip) {
        if (!holds_words(strip.column->unit) || strip.width <= kNarrowestName) return 0.0;
        return static_cast<double>(strip.width) / static_cast<double>(strip.indent + readable(strip.column->unit));
    };
    for (Strip& strip : strips) {
        if (holds_words(strip.column->unit)) strip.width = std::min(strip.width, width);
    }
    while (line_width(strips, &Strip::width) > width) {
        Strip& widest = *std::ranges::max_element(strips, {}, spare);
        if (spare(widest) == 0) break;
        --widest.width;
    }
}

/// "f(int (*)[2]) const" becomes "f(…) const".
std::string without_parameters(std::string name) {
    if (name.starts_with('/')) return name;  // A path.
    const size_t end = name.rfind(')');
    if (end == std::string::npos || (end + 1 < name.size() && name.substr(end + 1) != " const")) return name;
    int depth = 0;
    for (size_t at = end; at > 0; --at) {
        depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
        if (depth > 0) continue;
        // After a space stands a remark, such as "(inlined)".
        return name[at - 1] == ' ' || at + 1 == end ? name : name.replace(at + 1, end - at - 1, "…");
    }
    return name;
}

/// Indentation, such as a tree's, stays.
std::string cut_symbol(const std::string& whole, size_t width) {
    if (display_width(whole) <= width) return whole;
    std::string text = without_parameters(whole);
    if (display_width(text) <= width) return text;
    const std::string indent =
        cut_front(indentation(text), std::max(width / 2, width - std::min(width, kReadableSymbol)));
    const std::string name = cut_front(text.substr(indentation(text).size()), width - display_width(indent));
    // Half a namespace says nothing, so it goes whole if the class stays.
    const size_t scope = name.find("::");
    return indent + (name.starts_with("…") && scope != name.rfind("::") ? "…" + name.substr(scope) : name);
}

template <class TextOf>
std::string line_of(const std::vector<Strip>& strips, TextOf text_of) {
    std::string line;
    for (const Strip& strip : strips) {
        const Unit unit = strip.column->unit;
        const std::string& whole = text_of(strip);
        const std::string text = unit == Unit::symbol ? cut_symbol(whole, strip.width) : cut_end(whole, strip.width);
        const std::string padding(strip.width - display_width(text), ' ');
        line += holds_words(unit) ? text + padding : padding + text;
        line.append(kGap, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    return line;
}

/// Names as many of the columns as fit on one line.
std::string hint_of(std::span<const std::string> left_out, size_t width) {
    std::string hint;
    for (size_t named = left_out.size(); named > 0 && (hint.empty() || display_width(hint) > width); --named) {
        const size_t others = left_out.size() - named;
        hint = fmt::format("A larger --width adds: {}{}.", fmt::join(left_out.first(named), ", "),
                           others > 0 ? fmt::format(" and {} more", others) : "");
    }
    return cut_end(hint, width);
}

}  // namespace

std::string to_text(const Table& table, const Style& style) {
    std::vector<Strip> strips;
    for (size_t index = 0; index < table.columns.size(); ++index) {
        if (!table.columns[index].heading.empty()) strips.push_back(strip_of(table, index, style));
    }
    constexpr size_t kLongLine = 120;
    const auto [width, least_dispensable] = style.width > 0             ? std::pair(style.width, 1)
                                            : style.preferred_width > 0 ? std::pair(style.preferred_width, kLuxury)
                                                                        : std::pair(kLongLine, kDetail);
    std::vector<std::string> left_out = leave_out_columns(strips, width, least_dispensable, false);
    if (style.width == 0 && style.preferred_width > 0 && style.log_width > 0) {
        const std::vector<std::string> more = leave_out_columns(strips, style.log_width, 1, true);
        left_out.insert(left_out.begin(), more.begin(), more.end());
    }
    if (style.width > 0) narrow_names(strips, style.width);
    std::string text;
    for (const size_t part : {0, 1}) {
        const std::string line = line_of(
            strips, [&](const Strip& strip) -> auto& { return strip.heading.at(part); });
        if (!line.empty()) text += style.bold(line) + '\n';
    }
    for (size_t row = 0; row < table.rows.size(); ++row) {
        text += line_of(
                    strips, [&](const Strip& strip) -> auto& { return strip.cells[row]; }) +
                '\n';
    }
    if (!left_out.empty()) {
        text += style.dim(hint_of(left_out, width)) + '\n';
    }
    std::set<std::string> notes;
    for (const Strip& strip : strips) notes.insert(strip.column->note);
    notes.erase("");
    for (const std::string& note : notes) {
        for (const std::string& line : style.lines_of(printable(note), style.prose_width()))
            text += style.dim(line) + '\n';
    }
    return text;
}

}  // namespace strobo::table
