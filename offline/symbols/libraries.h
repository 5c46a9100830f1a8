#pragma once

#include <string_view>

namespace strobo::symbols {

/// What a module is, as far as its file name tells.
enum class Library { other, c, openmp, mpi };

Library library_named(std::string_view file_name);

/// Whether the file is the operating system's, as opposed to the user's own.
bool is_system_path(std::string_view path);

constexpr std::string_view kVdso = "[vdso]";

}  // namespace strobo::symbols
