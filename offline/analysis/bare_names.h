#pragma once
// Functions' names, without the parts that users leave out and that compilers spell in several ways.

#include <string>
#include <string_view>
#include <vector>

namespace strobo::analysis {

/// "ns::f<int>(double) const" and "ns::f<…>" both become "ns::f", with `arguments` in place of the template's.
std::string bare_name(std::string_view name, std::string_view arguments = "");

/// What a function's overloads and instantiations have in common, and so do all of its series: "f<*>::{lambda#*}".
std::string family_of(std::string_view name);

/// "relax" for "ns::Grid::relax(int) [OpenMP region 0]".
std::string last_component(std::string_view name);

/// "solve [OpenMP region 0]" becomes "solve".
std::string without_region(std::string name);

/// The name of each function that was folded into this one, and then the whole name. Mostly just the latter.
std::vector<std::string> names_within(const std::string& name);

}  // namespace strobo::analysis
