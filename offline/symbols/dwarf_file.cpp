#include "offline/symbols/dwarf_file.h"

#include <dwarf.h>

#include <cstring>

namespace strobo::symbols {
namespace {

/// Those that hold functions and lines. The others, such as the places of variables, are as large again.
constexpr std::string_view kNeededSections[] = {
    ".debug_info", ".debug_types",  ".debug_abbrev",   ".debug_str",  ".debug_str_offsets",
    ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_line", ".debug_line_str"};

/// The header, the sections' contents, their names, and their table.
std::string elf_image_of(const DwarfFile::Sections& sections) {
    constexpr size_t kRoomPerSection = 256;
    size_t room = 2 * kRoomPerSection;
    for (const auto& [name, contents] : sections) room += contents.size() + kRoomPerSection;
    std::string image(sizeof(Elf64_Ehdr), '\0');
    image.reserve(room);

    std::string names(1, '\0');
    std::vector<Elf64_Shdr> table(1);
    const auto add = [&](std::string_view name, uint32_t type, const auto& contents) {
        const auto name_offset = static_cast<uint32_t>(names.size());
        names.append(name).push_back('\0');
        table.push_back(
            {.sh_name = name_offset, .sh_type = type, .sh_offset = image.size(), .sh_size = contents.size()});
        image.append(contents);
    };
    for (const auto& [name, contents] : sections) {
        if (!contents.empty()) add(name, SHT_PROGBITS, contents);
    }
    add(".shstrtab", SHT_STRTAB, names);
    image.append(alignof(Elf64_Shdr) - image.size() % alignof(Elf64_Shdr), '\0');

    const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                            .e_type = ET_EXEC,
                            .e_version = EV_CURRENT,
                            .e_shoff = image.size(),
                            .e_ehsize = sizeof(Elf64_Ehdr),
                            .e_shentsize = sizeof(Elf64_Shdr),
                            .e_shnum = static_cast<uint16_t>(table.size()),
                            .e_shstrndx = static_cast<uint16_t>(table.size() - 1)};
    std::memcpy(image.data(), &header, sizeof header);
    image.append(reinterpret_cast<const char*>(table.data()), table.size() * sizeof(Elf64_Shdr));
    return image;
}

}  // namespace

DwarfFile::DwarfFile(const Sections& sections) { read_copy_of(sections); }

DwarfFile::DwarfFile(const ElfSections& file) {
    if (!file.has_compressed()) {
        read(file.elf());
        return;
    }
    // Unpacked by a reader of its own, which gives the memory back once it is copied.
    ElfSections unpacker(file.elf());
    Sections sections;
    for (const std::string_view name : kNeededSections) sections.emplace_back(name, unpacker.get(name));
    problem_ = unpacker.problem();
    read_copy_of(sections);
}

void DwarfFile::read_copy_of(const Sections& sections) {
    image_ = elf_image_of(sections);
    image_elf_.reset(elf_memory(image_.data(), image_.size()));
    read(image_elf_.get());
}

void DwarfFile::read(Elf* elf) {
    sections_ = std::make_unique<ElfSections>(elf);
    if (elf != nullptr) dwarf_.reset(dwarf_begin_elf(elf, DWARF_C_READ, nullptr));
}

std::optional<Dwarf_Die> origin_of(Dwarf_Die entry) {
    Dwarf_Attribute reference;
    if (dwarf_attr(&entry, DW_AT_abstract_origin, &reference) == nullptr &&
        dwarf_attr(&entry, DW_AT_specification, &reference) == nullptr) {
        return {};
    }
    if (reference.form != DW_FORM_ref_sup4 && reference.form != DW_FORM_ref_sup8) {
        return dwarf_formref_die(&reference, &entry) != nullptr ? std::optional(entry) : std::nullopt;
    }
    // libdw would follow DWARF 5's references to a common file within the file that has them, to some other entry.
    reference.form = reference.form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
    Dwarf_Word offset = 0;
    Dwarf* common = dwarf_getalt(dwarf_cu_getdwarf(entry.cu));
    const bool found = dwarf_formudata(&reference, &offset) == 0 && dwarf_offdie(common, offset, &entry) != nullptr;
    return found ? std::optional(entry) : std::nullopt;
}

Dwarf_Attribute* inherited_attribute(Dwarf_Die entry, unsigned name, Dwarf_Attribute& result) {
    std::optional<Dwarf_Die> next = entry;
    for (int step = 0; next && step < kMostOrigins; ++step, next = origin_of(*next)) {
        if (dwarf_attr(&*next, name, &result) != nullptr) return &result;
    }
    return nullptr;
}

std::string_view text_attribute(Dwarf_Die entry, unsigned name) {
    Dwarf_Attribute attribute;
    const char* text = dwarf_formstring(inherited_attribute(entry, name, attribute));
    return text != nullptr ? text : "";
}

std::optional<uint64_t> number_attribute(Dwarf_Die entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number) == 0 ? std::optional(number) : std::nullopt;
}

}  // namespace strobo::symbols
