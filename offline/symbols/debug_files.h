#pragma once
// Where a binary's debug information lies when it is in other files. They are looked for on this machine alone, never
// through debuginfod, and each must prove that it belongs to the binary.

#include "offline/symbols/elf_sections.h"

namespace strobo::symbols {

struct DebugFile {
    std::unique_ptr<ElfSections> sections;  ///< Null if none was found.
    std::filesystem::path path;
    std::string problem;  ///< If none was found: what is wrong with a file that should have served. It may be empty.
};

/// The file that `objcopy --only-keep-debug` or a debug package made. `origins` are the binary's paths when it ran.
DebugFile find_debug_file(Elf* binary, const std::vector<std::filesystem::path>& origins);

/// The file into which dwz moved what `file` has in common with others. `near` are paths that `file` has or had.
/// Nothing if `file` refers to none.
std::optional<DebugFile> find_common_debug_file(ElfSections& file, const std::vector<std::filesystem::path>& near);

/// In hex; empty if it has none.
std::string build_id_of(Elf* elf);
std::string to_hex(std::string_view bytes);

}  // namespace strobo::symbols
