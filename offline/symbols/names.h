#pragma once
// From a linker's symbols to names that people read. docs/reference/names.md has the rules.

#include <string>
#include <string_view>

namespace strobo::symbols {

/// A symbol without its version, and without what compilers append to a function's copies and parts, such as ".cold".
std::string_view stem_of(std::string_view symbol);

/// "lto_priv.1" for "step.lto_priv.1", which is how GCC's LTO tells static functions of one name apart. Else empty.
std::string_view lto_mark_of(std::string_view symbol);
/// Such as "inner.0", or a parallel region of that. Only debug information says in which function it is nested.
bool is_nested_function(std::string_view symbol);

struct ReadableName {
    std::string function;    ///< "solver::flux"
    std::string parameters;  ///< "(int) const"; empty outside C++.
    std::string region;      ///< " [OpenMP region 0]" for the outlined body of one; else empty.
};

ReadableName readable_name(std::string_view symbol);

/// How the name of a parallel region's body begins if its symbol does not say which function it was taken from.
constexpr std::string_view kRegionWithoutParent = "[OpenMP region ";

/// Joins the names of functions that share one copy of their code.
constexpr std::string_view kBetweenFoldedNames = " or ";

}  // namespace strobo::symbols
