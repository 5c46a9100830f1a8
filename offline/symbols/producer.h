#pragma once

#include <string_view>

namespace strobo::symbols {

/// Whether a unit's DW_AT_producer shows that it was compiled without optimisation. GCC records its options there, and
/// Clang only with -grecord-command-line. False where it doesn't say.
bool shows_no_optimisation(std::string_view producer);

}  // namespace strobo::symbols
