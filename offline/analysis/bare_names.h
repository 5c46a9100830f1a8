#pragma once
// Functions' names, without the parts that users leave out and that compilers spell in several ways.

#include <string>
#include <string_view>

namespace strobo::analysis {

/// "ns::f<int>(double) const" and "ns::f<…>" both become "ns::f", with `arguments` in place of the template's.
std::string bare_name(std::string_view name, std::string_view arguments = "");

/// What a function's overloads and instantiations have in common, and so do all of its series: "f<*>::{lambda#*}".
std::string family_of(std::string_view name);

}  // namespace strobo::analysis
