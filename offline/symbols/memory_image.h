#pragma once

#include <string>

namespace strobo::symbols {

/// Makes a plain ELF file without sections out of a library's segments as they were in memory, each at its offset.
/// The header there names a section table that was never loaded, and glibc has moved the addresses in the dynamic
/// section by the load address. If those can't be put right, the result has no symbols. False if it is no ELF file.
bool restore_memory_image(std::string& image);

}  // namespace strobo::symbols
