#include "offline/analysis/bare_names.h"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "offline/profile/numbering.h"
#include "offline/table/text.h"

namespace strobo::analysis {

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
    const std::string bare = bare_name(name, "<*>");
    const std::string series = profile::series_of(bare);
    return series.empty() ? bare : series;
}

}  // namespace strobo::analysis
