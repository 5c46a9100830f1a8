#include "offline/profile/numbering.h"

#include <algorithm>
#include <charconv>
#include <vector>

namespace strobo::profile {
namespace {

/// Those of Clang's lambdas, of OpenMP, of GCC's LTO, of Go's closures, and of Java's lambdas and anonymous classes.
constexpr std::string_view kMarksOfOrdinals[] = {"$_",    "[OpenMP region ", "[OpenMP task ", "(lto_priv.",
                                                 ".func", ".gowrap",         ".deferwrap",    "$"};

struct NumberedName {
    std::string series;
    std::vector<uint32_t> numbers;
};

NumberedName split(std::string_view name) {
    constexpr std::string_view kDigits = "0123456789";
    NumberedName parts;
    for (size_t start = 0; (start = name.find_first_of(kDigits)) != std::string_view::npos;) {
        const size_t end = std::min(name.find_first_not_of(kDigits, start), name.size());
        const std::string_view before = name.substr(0, start);
        const std::string_view after = name.substr(end);
        const bool is_ordinal =
            (before.ends_with('#') && after.starts_with('}')) ||
            (before.ends_with('.') && (after.empty() || after.starts_with(" [OpenMP"))) ||
            std::ranges::any_of(kMarksOfOrdinals, [&](std::string_view mark) { return before.ends_with(mark); });
        if (is_ordinal) std::from_chars(name.data() + start, name.data() + end, parts.numbers.emplace_back());
        parts.series.append(before).append(is_ordinal ? "*" : name.substr(start, end - start));
        name.remove_prefix(end);
    }
    parts.series.append(name);
    return parts;
}

}  // namespace

std::string series_of(std::string_view name) {
    NumberedName parts = split(name);
    return parts.numbers.empty() ? "" : std::move(parts.series);
}

bool is_series(std::string_view name) {
    std::string numbered(name);
    std::ranges::replace(numbered, '*', '0');
    return series_of(numbered).find('*') != std::string::npos && series_of(name).empty();
}

Numbering numbering_of(const std::string& name, const std::set<std::string>& names) {
    const NumberedName own = split(name);
    Numbering numbering{own.series, 0, 1};
    for (const std::string& other_name : names) {
        const NumberedName other = split(other_name);
        if (other.series != own.series || other.numbers == own.numbers) continue;
        ++numbering.count;
        numbering.place += other.numbers < own.numbers ? 1 : 0;
    }
    return numbering;
}

}  // namespace strobo::profile
