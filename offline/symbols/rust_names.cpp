#include "offline/symbols/rust_names.h"

#include <algorithm>
#include <charconv>

#include "offline/symbols/rust_v0.h"
#include "offline/symbols/unicode.h"

namespace strobo::symbols {
namespace {

/// Rust's first mangling is that of C++, with a hash as the last part. These are the parts before that; or empty.
std::string_view legacy_parts(std::string_view symbol) {
    constexpr size_t kHashSize = std::string_view("17h0123456789abcdefE").size();
    if (!symbol.starts_with("_ZN") || symbol.size() <= 3 + kHashSize) return "";
    const std::string_view hash = symbol.substr(symbol.size() - kHashSize);
    const bool is_hash = hash.starts_with("17h") && hash.ends_with('E') &&
                         hash.find_first_not_of("0123456789abcdef", 3) == kHashSize - 1;
    return is_hash ? symbol.substr(3, symbol.size() - 3 - kHashSize) : "";
}

/// What stands between dollar signs for a character that linkers would refuse.
std::optional<std::string> legacy_escape(std::string_view code) {
    static constexpr std::pair<std::string_view, const char*> kNamed[] = {
        {"SP", "@"}, {"BP", "*"}, {"RF", "&"}, {"LT", "<"}, {"GT", ">"}, {"LP", "("}, {"RP", ")"}, {"C", ","}};
    for (const auto& [name, character] : kNamed) {
        if (code == name) return character;
    }
    uint32_t point = 0;
    if (!code.starts_with('u') || std::from_chars(code.begin() + 1, code.end(), point, 16).ptr != code.end()) return {};
    return utf8_of({&point, 1});
}

bool append_legacy_part(std::string_view part, std::string& name) {
    if (part.starts_with("_$")) part.remove_prefix(1);
    while (!part.empty()) {
        size_t used = 1;
        if (part.starts_with("..")) {
            name += "::";
            used = 2;
        } else if (part[0] == '$') {
            const size_t end = part.find('$', 1);
            const auto character =
                end != std::string_view::npos ? legacy_escape(part.substr(1, end - 1)) : std::nullopt;
            if (!character) return false;
            name += *character;
            used = end + 1;
        } else {
            name += part[0];
        }
        part.remove_prefix(used);
    }
    return true;
}

std::optional<std::string> legacy_name(std::string_view parts) {
    std::string name;
    while (!parts.empty()) {
        size_t size = 0;
        parts.remove_prefix(std::from_chars(parts.begin(), parts.end(), size).ptr - parts.begin());
        if (!name.empty()) name += "::";
        if (size == 0 || size > parts.size() || !append_legacy_part(parts.substr(0, size), name)) return {};
        parts.remove_prefix(size);
    }
    return name;
}

/// LLVM gives a copy of a function a number after a dot.
std::string_view without_copy_number(std::string_view symbol) {
    const size_t last = symbol.find_last_not_of("0123456789");
    return last != std::string_view::npos && symbol[last] == '.' ? symbol.substr(0, last) : symbol;
}

}  // namespace

std::optional<std::string> rust_name(std::string_view symbol) {
    if (symbol.starts_with("_R")) return rust_v0_name(symbol.substr(2, symbol.find_first_of(".$") - 2));
    const std::string_view parts = legacy_parts(without_copy_number(symbol));
    return parts.empty() ? std::nullopt : legacy_name(parts);
}

}  // namespace strobo::symbols
