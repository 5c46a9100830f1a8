#include "offline/symbols/debug_units.h"

#include <dwarf.h>
#include <fmt/core.h>

#include "offline/symbols/libraries.h"

namespace strobo::symbols {
namespace {

/// Null if the unit has no line table.
Dwarf_Files* files_of(Dwarf_Die unit) {
    Dwarf_Files* files = nullptr;
    uint8_t type = 0;
    dwarf_cu_info(unit.cu, nullptr, &type, nullptr, nullptr, nullptr, nullptr, nullptr);
    if (type != DW_UT_split_compile) return dwarf_getsrcfiles(&unit, &files, nullptr) == 0 ? files : nullptr;
    // libdw takes a skeleton of DWARF 4 that has children for the other half, and would give the first unit's files.
    const auto offset = number_attribute(unit, DW_AT_stmt_list);
    Dwarf_Off next = 0;
    Dwarf_CU* hint = nullptr;
    const bool found = offset && dwarf_next_lines(dwarf_cu_getdwarf(unit.cu), *offset, &next, &hint, &files, nullptr,
                                                  nullptr, nullptr) == 0;
    return found ? files : nullptr;
}

}  // namespace

DebugUnits::DebugUnits(const ElfFile& file, DebugFindings& findings) : findings_(findings), near_(file.origins()) {
    ElfSections own(file.elf());
    ElfSections* holder = &own;
    if (own.count(".debug_info") == 0) {
        const DebugFile& separate = file.debug_file();
        note_problem(separate.problem);
        if (!separate.sections) return;
        if (separate.sections->is_cut_short()) note_problem(separate.path.string() + " is cut short");
        holder = separate.sections.get();
        std::error_code ignored;
        near_.push_back(std::filesystem::canonical(separate.path, ignored));
    }
    if (holder->count(".debug_info") == 0) return;
    main_ = std::make_unique<DwarfFile>(*holder);
    note_problem(main_->problem());
    if (all().empty() && !main_->section(".debug_info").empty())
        note_problem(".debug_info is damaged, or of an unknown version");
    if (main_->dwarf() != nullptr) attach_common_file(*holder);
}

void DebugUnits::note_problem(std::string problem) {
    if (findings_.problem.empty()) findings_.problem = std::move(problem);
}

void DebugUnits::attach_common_file(ElfSections& file) {
    auto common = find_common_debug_file(file, near_);
    if (!common) return;
    note_problem(common->problem);
    common_sections_ = std::move(common->sections);
    if (common_sections_) {
        common_ = std::make_unique<DwarfFile>(*common_sections_);
        note_problem(common_->problem());
    }
    // Left without one, libdw would open the file by its name, and believe it unchecked.
    if (!common_ || common_->dwarf() == nullptr) {
        common_ = std::make_unique<DwarfFile>(DwarfFile::Sections{{".debug_info", {"\0", 1}}});
    }
    dwarf_setalt(main_->dwarf(), common_->dwarf());
}

std::vector<Dwarf_Die> DebugUnits::all() const {
    std::vector<Dwarf_Die> units;
    Dwarf_Die unit;
    for (Dwarf_CU* next = nullptr;
         main_ && dwarf_get_units(main_->dwarf(), next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
        if (unit.cu != nullptr) units.push_back(unit);
    }
    return units;
}

Dwarf_Die DebugUnits::full_unit(Dwarf_Die unit) {
    const unsigned name = dwarf_hasattr(&unit, DW_AT_dwo_name) ? DW_AT_dwo_name : DW_AT_GNU_dwo_name;
    if (!dwarf_hasattr(&unit, name)) return unit;
    const auto [place, added] = by_skeleton_.try_emplace(unit.cu);
    std::unique_ptr<SplitUnit>& split = place->second;
    if (added) {
        if (!split_files_) split_files_.emplace(*main_, near_);
        const BuildPath path{text_attribute(unit, DW_AT_comp_dir), text_attribute(unit, name)};
        split = split_files_->open(unit, path, findings_.problem);
        if (split) split_units_[split->unit().cu] = split.get();
    }
    return split ? split->unit() : unit;
}

std::vector<AddressRange> DebugUnits::ranges_of(Dwarf_Die entry) const {
    std::vector<AddressRange> ranges;
    if (const auto split = split_units_.find(entry.cu); split != split_units_.end()) {
        ranges = split->second->ranges_of(entry);
    } else {
        Dwarf_Addr base = 0;
        AddressRange range{};
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &range.start, &range.end)) > 0;) {
            ranges.push_back(range);
        }
    }
    std::erase_if(ranges, [](AddressRange range) { return is_discarded(range.start) || range.start >= range.end; });
    return ranges;
}

std::vector<AddressRange> DebugUnits::ranges_of_unit(Dwarf_Die unit) {
    Dwarf_Half version = 0;
    dwarf_cu_info(unit.cu, &version, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    const auto offset = number_attribute(unit, DW_AT_stmt_list);
    if (version > 2 || !offset) return ranges_of(unit);
    // Strict DWARF 2 gives a unit the addresses of only one of its sections.
    std::vector<AddressRange> ranges;
    for (const auto& [start, rows] : line_table(*offset).sequences()) ranges.push_back({start, rows.back().address});
    return ranges;
}

const std::string& DebugUnits::source_path(Dwarf_Die unit, uint64_t number) {
    // A split unit numbers its files as its skeleton's line table does.
    if (const auto split = split_units_.find(unit.cu); split != split_units_.end()) unit = split->second->skeleton();
    const auto [place, added] = paths_.try_emplace({unit.cu, number});
    if (!added) return place->second;
    const char* name = dwarf_filesrc(files_of(unit), number, nullptr, nullptr);
    // "???" is libdw's name for the number 0, which means no file before DWARF 5.
    if (name == nullptr || std::string_view(name) == "???") return place->second;
    const BuildPath path{text_attribute(unit, DW_AT_comp_dir), name};
    place->second = path.plain();
    findings_.sources.try_emplace(place->second, path);
    // The tables of the file that dwz shares between binaries have no code.
    if (const auto offset = number_attribute(unit, DW_AT_stmt_list);
        offset && dwarf_cu_getdwarf(unit.cu) == main_->dwarf())
        findings_.sources_by_table[*offset][number] = place->second;
    return place->second;
}

const LineTable& DebugUnits::line_table(uint64_t offset) {
    return lines_.try_emplace(offset, main_->section(".debug_line"), offset).first->second;
}

SourceLine DebugUnits::line_at(Dwarf_Die unit, uint64_t address) {
    const LineTable& table = line_table(number_attribute(unit, DW_AT_stmt_list).value_or(UINT64_MAX));
    if (table.is_empty() && dwarf_hasattr(&unit, DW_AT_stmt_list)) note_problem(".debug_line is damaged");
    const LineTable::Row* row = table.row_at(address);
    if (row == nullptr || row->line == 0) return {};
    const std::string& path = source_path(unit, row->file);
    return path.empty() ? SourceLine{} : SourceLine{path, row->line};
}

std::map<std::string, SourceMarks> DebugUnits::source_marks() {
    std::map<std::string, SourceMarks> marks;
    for (const auto& [offset, paths] : findings_.sources_by_table) {
        std::map<uint64_t, SourceMarks*> wanted;
        for (const auto& [number, path] : paths) {
            if (!is_system_path(path)) wanted[number] = &marks[path];
        }
        if (main_ && !wanted.empty()) line_table(offset).add_marks(wanted);
    }
    return marks;
}

SourceLine DebugUnits::line_attribute(Dwarf_Die entry, unsigned file_name, unsigned line_name) {
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    Dwarf_Word file = 0;
    Dwarf_Die unit;
    if (dwarf_formudata(inherited_attribute(entry, line_name, attribute), &line) != 0 ||
        dwarf_formudata(inherited_attribute(entry, file_name, attribute), &file) != 0 ||
        dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr) {
        return {};
    }
    const std::string& path = source_path(unit, file);
    return path.empty() ? SourceLine{} : SourceLine{path, static_cast<uint32_t>(line)};
}

}  // namespace strobo::symbols
