#pragma once
// Compilers number lambdas, nested functions and OpenMP regions, so one that is added renames others. A function's
// place among those whose names differ only in such numbers outlasts that, as long as there are as many of them.

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

namespace strobo::profile {

struct Numbering {
    std::string series;  ///< Unlike the function's name, it stays the same if the function is inlined.
    uint32_t place = 0;  ///< From 0.
    uint32_t count = 0;  ///< 0 if the function has no number, or its series is not known.
    auto operator<=>(const Numbering&) const = default;
};

/// "step [OpenMP region *]" for "step [OpenMP region 2]". Empty for a name without a compiler's number.
std::string series_of(std::string_view name);

/// Whether it is such a name, with a star for each number.
bool is_series(std::string_view name);

/// `names` are other functions of the binary, which need not all be of that series.
Numbering numbering_of(const std::string& name, const std::set<std::string>& names);

}  // namespace strobo::profile
