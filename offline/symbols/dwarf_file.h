#pragma once

#include <elfutils/libdw.h>

#include "offline/symbols/elf_sections.h"

namespace strobo::symbols {

/// libdw's view of some debug sections. libdw reads only whole ELF files, and can neither unpack zstd nor take a unit
/// out of a package in the versions that distributions have. Such sections are given to it as a file made in memory.
class DwarfFile {
public:
    using Sections = std::vector<std::pair<std::string_view, std::string_view>>;

    /// Copies the sections, which are pairs of a name and contents.
    explicit DwarfFile(const Sections& sections);
    /// Reads `file` in place unless it is compressed. Its Elf must outlast this.
    explicit DwarfFile(const ElfSections& file);

    /// Null if libdw finds no debug information.
    [[nodiscard]] Dwarf* dwarf() const { return dwarf_.get(); }
    [[nodiscard]] std::string_view section(std::string_view name) const { return sections_->get(name); }
    /// Why a section could not be unpacked; else empty.
    [[nodiscard]] const std::string& problem() const { return problem_; }

private:
    void read_copy_of(const Sections& sections);
    void read(Elf* elf);

    std::string image_;
    std::unique_ptr<Elf, decltype(&elf_end)> image_elf_{nullptr, elf_end};
    std::unique_ptr<ElfSections> sections_;
    std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};
    std::string problem_;
};

/// Bounds a chain of origins in a damaged file.
constexpr int kMostOrigins = 16;

/// The entry that `entry` is a copy or the definition of.
std::optional<Dwarf_Die> origin_of(Dwarf_Die entry);
/// An entry's attribute, or that of its origins. Null if none has it.
Dwarf_Attribute* inherited_attribute(Dwarf_Die entry, unsigned name, Dwarf_Attribute& result);
/// The same, as text. Empty if none has it.
std::string_view text_attribute(Dwarf_Die entry, unsigned name);
/// The entry's own attribute.
std::optional<uint64_t> number_attribute(Dwarf_Die entry, unsigned name);

}  // namespace strobo::symbols
