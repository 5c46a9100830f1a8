#pragma once

#include "offline/symbols/build_paths.h"
#include "offline/symbols/split_unit.h"

namespace strobo::symbols {

/// Finds the split units of one binary: in its package, BINARY.dwp, or else each in its own .dwo file.
class SplitFiles {
public:
    /// `near` are the paths that the binary and its debug file have or had.
    SplitFiles(const DwarfFile& binary, std::vector<std::filesystem::path> near);

    /// Null if there is no file that has it. `problem` then says why.
    std::unique_ptr<SplitUnit> open(Dwarf_Die skeleton, const BuildPath& path, std::string& problem);

private:
    std::unique_ptr<SplitUnit> from_object(ElfSections& object, Dwarf_Die skeleton) const;

    const DwarfFile& binary_;
    std::vector<std::filesystem::path> near_;
    std::vector<std::pair<std::filesystem::path, std::unique_ptr<ElfSections>>> packages_;
};

}  // namespace strobo::symbols
