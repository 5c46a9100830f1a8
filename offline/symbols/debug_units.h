#pragma once

#include <unordered_map>

#include "offline/symbols/elf_file.h"
#include "offline/symbols/line_table.h"
#include "offline/symbols/site.h"
#include "offline/symbols/split_files.h"

namespace strobo::symbols {

/// What reading a binary's debug information has shown, besides names and lines.
struct DebugFindings {
    /// The first reason why debug information that exists could not be read, such as "/a/b.dwo is missing".
    std::string problem;
    /// How the compiler named each source file, by the path that Sites give.
    std::map<std::string, BuildPath> sources;
    /// Those paths, by the offset of a line table and their number in it.
    std::map<uint64_t, std::map<uint64_t, std::string>> sources_by_table;
};

/// The compilation units of a binary, in whichever files they lie and however those are packed.
class DebugUnits {
public:
    DebugUnits(const ElfFile& file, DebugFindings& findings);

    /// As the binary has them: only the skeletons of split units.
    [[nodiscard]] std::vector<Dwarf_Die> all() const;
    /// The unit that describes the functions of one of `all`. It is the same one unless that was split.
    Dwarf_Die full_unit(Dwarf_Die unit);
    /// The code that a unit, a function or an inlined call describes, less what the linker discarded.
    [[nodiscard]] std::vector<AddressRange> ranges_of(Dwarf_Die entry) const;
    std::vector<AddressRange> ranges_of_unit(Dwarf_Die unit);

    /// `unit` is one of `all`.
    SourceLine line_at(Dwarf_Die unit, uint64_t address);
    /// From a pair of attributes such as DW_AT_call_file and DW_AT_call_line.
    SourceLine line_attribute(Dwarf_Die entry, unsigned file_name, unsigned line_name);
    /// For the files of `DebugFindings::sources`, but for the system's.
    std::map<std::string, SourceMarks> source_marks();

private:
    void attach_common_file(ElfSections& file);
    const std::string& source_path(Dwarf_Die unit, uint64_t number);
    const LineTable& line_table(uint64_t offset);
    void note_problem(std::string problem);

    DebugFindings& findings_;
    std::vector<std::filesystem::path> near_;
    std::unique_ptr<ElfSections> common_sections_;
    std::unique_ptr<DwarfFile> common_, main_;
    std::optional<SplitFiles> split_files_;
    std::unordered_map<const Dwarf_CU*, std::unique_ptr<SplitUnit>> by_skeleton_;
    std::unordered_map<const Dwarf_CU*, const SplitUnit*> split_units_;
    std::unordered_map<uint64_t, LineTable> lines_;  ///< By offset.
    std::map<std::pair<const Dwarf_CU*, uint64_t>, std::string> paths_;
};

}  // namespace strobo::symbols
