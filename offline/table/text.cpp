#include "offline/table/text.h"

#include <fmt/core.h>
#include <algorithm>
#include <clocale>
#include <cwchar>

namespace strobo::table {
namespace {

constexpr std::string_view kEllipsis = "…";

struct Character {
    size_t bytes;
    int width;  ///< Negative if it can't be shown.
};

bool changes_direction(wchar_t code) {
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

Character first_character(std::string_view text) {
    const auto byte = static_cast<unsigned char>(text.front());
    if (byte < 0x80) return {1, byte >= ' ' && byte != 0x7f ? 1 : -1};
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t previous = uselocale(utf8);
    std::mbstate_t state{};
    wchar_t code = 0;
    const size_t bytes = std::mbrtowc(&code, text.data(), text.size(), &state);
    const bool valid = bytes <= text.size() && !changes_direction(code);
    const Character character = valid ? Character{bytes, wcwidth(code)} : Character{1, -1};
    uselocale(previous);
    return character;
}

/// How many bytes from the front fit in `width` cells.
size_t bytes_within(std::string_view text, size_t width) {
    size_t bytes = 0;
    for (size_t used = 0; bytes < text.size();) {
        const Character character = first_character(text.substr(bytes));
        used += static_cast<size_t>(std::max(character.width, 0));
        if (used > width) break;
        bytes += character.bytes;
    }
    return bytes;
}

/// The length of the "operator<<" or the like that `text` starts with, or 0.
size_t operator_length(std::string_view text) {
    constexpr std::string_view kWord = "operator";
    if (!text.starts_with(kWord)) return 0;
    return std::min(text.find_first_not_of("<>=-", kWord.size()), text.size());
}

}  // namespace

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const Character character = first_character(text);
        if (character.width >= 0) {
            result += text.substr(0, character.bytes);
        } else if (text.front() == '\n' || text.front() == '\t') {
            result += text.front() == '\n' ? "\\n" : "\\t";
        } else {
            for (const char byte : text.substr(0, character.bytes)) {
                result += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
            }
        }
        text.remove_prefix(character.bytes);
    }
    return result;
}

std::string without_template_arguments(std::string_view name) {
    if (name.starts_with('/')) return std::string(name);  // A path.
    std::string result;
    int depth = 0;
    for (size_t at = 0; at < name.size();) {
        const size_t length = std::max<size_t>(operator_length(name.substr(at)), 1);
        // A bracket that follows no name, as in Python's "<module>", opens no template.
        const char before = at > 0 ? name[at - 1] : '.';
        const bool follows_name = before != ':' && before != '.' && (before != ' ' || name.find("operator") < at);
        const bool opens = name[at] == '<' && (depth > 0 || follows_name);
        if (opens) {
            ++depth;
        } else if (name[at] == '>' && depth > 0) {
            if (--depth == 0) result += fmt::format("<{}>", kEllipsis);
        } else if (depth == 0) {
            result += name.substr(at, length);
        }
        at += length;
    }
    return depth == 0 ? result : std::string(name);
}

size_t display_width(std::string_view text) {
    size_t width = 0;
    while (!text.empty()) {
        const Character character = first_character(text);
        width += static_cast<size_t>(std::max(character.width, 0));
        text.remove_prefix(character.bytes);
    }
    return width;
}

std::string cut_end(std::string_view text, size_t width) {
    if (display_width(text) <= width) return std::string(text);
    return width == 0 ? "" : fmt::format("{}{}", text.substr(0, bytes_within(text, width - 1)), kEllipsis);
}

std::string cut_front(std::string_view text, size_t width) {
    const size_t whole = display_width(text);
    if (whole <= width) return std::string(text);
    if (width == 0) return "";
    text.remove_prefix(bytes_within(text, whole - width + 1));
    if (display_width(text) >= width) text.remove_prefix(first_character(text).bytes);
    return fmt::format("{}{}", kEllipsis, text);
}

std::vector<std::string> wrapped(std::string_view text, size_t width, LongWords long_words) {
    std::vector<std::string> lines;
    while (width > 0) {
        const size_t fitting = bytes_within(text, std::max<size_t>(width, 2));
        if (fitting == text.size()) break;
        size_t space = text.rfind(' ', fitting);
        if (long_words == LongWords::kept && (space == std::string_view::npos || space == 0)) {
            space = text.find(' ', fitting);
            if (space == std::string_view::npos) break;
        }
        const bool at_space = space != std::string_view::npos && space > 0;
        lines.emplace_back(text.substr(0, at_space ? space : fitting));
        text.remove_prefix(at_space ? space + 1 : fitting);
    }
    lines.emplace_back(text);
    return lines;
}

}  // namespace strobo::table
