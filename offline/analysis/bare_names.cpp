#include "offline/analysis/bare_names.h"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <regex>

#include "offline/profile/numbering.h"
#include "offline/symbols/names.h"
#include "offline/table/text.h"

namespace strobo::analysis {
namespace {

/// Node.js ends a name with " FILE:LINE:COLUMN", and Java puts a lambda's address in that of its class.
std::string without_place(std::string_view name) {
    static const std::regex place(R"( [^ ]+:\d+:\d+$|[/.]0x[0-9a-f]+)");
    const bool may_have_one = name.starts_with("JS:") || name.find("$$Lambda") != std::string_view::npos;
    return may_have_one ? std::regex_replace(std::string(name), place, "") : std::string(name);
}

}  // namespace

std::string bare_name(std::string_view name, std::string_view arguments) {
    const std::string bare = boost::replace_all_copy(table::without_template_arguments(name), "<…>", arguments);
    // Parameters can stand anywhere, as in "f(int)::{lambda(int)#1}::operator()" and "f(int) [OpenMP region 0]".
    std::string result;
    int depth = 0;
    for (std::string_view rest = bare; !rest.empty(); rest.remove_prefix(1)) {
        const bool is_part_of_name = result.ends_with("operator") || rest.starts_with("(anonymous namespace)");
        if (rest[0] == '(' && (depth > 0 || !is_part_of_name)) {
            ++depth;
        } else if (rest[0] == ')' && depth > 0) {
            if (--depth == 0 && rest.starts_with(") const")) rest.remove_prefix(std::string_view(" const").size());
        } else if (depth == 0) {
            result += rest[0];
        }
    }
    boost::trim(result);
    return result.empty() ? bare : result;
}

std::string family_of(std::string_view name) {
    const std::string bare = bare_name(without_place(name), "<*>");
    const std::string series = profile::series_of(bare);
    return boost::replace_all_copy(series.empty() ? bare : series, "$_*", "{lambda#*}");
}

std::string last_component(std::string_view name) {
    const std::string family = family_of(without_region(std::string(name)));
    const size_t colons = family.rfind("::");
    return colons == std::string::npos ? family : family.substr(colons + 2);
}

std::string without_region(std::string name) {
    const size_t start = name.find(" " + std::string(symbols::kRegionWithoutParent));
    if (start != std::string::npos) name.erase(start, name.find(']', start) - start + 1);
    return name;
}

std::vector<std::string> names_within(const std::string& name) {
    constexpr std::string_view kSeparator = symbols::kBetweenFoldedNames;
    std::vector<std::string> names;
    for (size_t start = 0, end = 0; end != std::string::npos; start = end + kSeparator.size()) {
        end = name.find(kSeparator, start);
        names.push_back(name.substr(start, end - start));
    }
    if (names.size() > 1) names.push_back(name);
    return names;
}

}  // namespace strobo::analysis
