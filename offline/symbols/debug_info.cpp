#include "offline/symbols/debug_info.h"

#include <dwarf.h>

#include "offline/symbols/names.h"

namespace strobo::symbols {
namespace {

/// Bounds the walks through a damaged file.
constexpr int kDeepestScope = 200;

/// These follow an entry's references to its declaration.
std::string_view text_attribute(Dwarf_Die entry, unsigned name) {
    Dwarf_Attribute attribute;
    const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
    return text != nullptr ? text : "";
}

std::string_view linkage_name(Dwarf_Die entry) {
    const std::string_view name = text_attribute(entry, DW_AT_linkage_name);
    return name.empty() ? text_attribute(entry, DW_AT_MIPS_linkage_name) : name;
}

std::string absolute_source_path(Dwarf_Die unit, const char* file) {
    if (file == nullptr) return "";
    const std::filesystem::path folder = text_attribute(unit, DW_AT_comp_dir);
    // libdw has already put a relative folder, as distributions' builds have, before the name.
    return (folder.is_absolute() ? folder / file : std::filesystem::path(file)).lexically_normal();
}

SourceLine line_attribute(Dwarf_Die entry, unsigned file_name, unsigned line_name) {
    Dwarf_Attribute attribute;
    Dwarf_Word line = 0;
    Dwarf_Word file = 0;
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    if (dwarf_formudata(dwarf_attr_integrate(&entry, line_name, &attribute), &line) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(&entry, file_name, &attribute), &file) != 0 ||
        dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0) {
        return {};
    }
    return {absolute_source_path(unit, dwarf_filesrc(files, file, nullptr, nullptr)), static_cast<uint32_t>(line)};
}

SourceLine line_at(Dwarf_Die unit, uint64_t address) {
    Dwarf_Line* line = dwarf_getsrc_die(&unit, address);
    int number = 0;
    if (line == nullptr || dwarf_lineno(line, &number) != 0 || number <= 0) return {};
    return {absolute_source_path(unit, dwarf_linesrc(line, nullptr, nullptr)), static_cast<uint32_t>(number)};
}

Dwarf_Die declaration_of(Dwarf_Die entry) {
    Dwarf_Attribute reference;
    for (int depth = 0; depth < kDeepestScope; ++depth) {
        if (dwarf_attr(&entry, DW_AT_abstract_origin, &reference) == nullptr &&
            dwarf_attr(&entry, DW_AT_specification, &reference) == nullptr) {
            break;
        }
        if (dwarf_formref_die(&reference, &entry) == nullptr) break;
    }
    return entry;
}

/// With -gsplit-dwarf, a unit's functions are described in a file of their own.
Dwarf_Die full_unit(Dwarf_Die unit) {
    uint8_t type = 0;
    Dwarf_Die split{};
    dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
    return type == DW_UT_skeleton && split.cu != nullptr ? split : unit;
}

/// The inlined call directly inside `scope` that holds `address`.
std::optional<Dwarf_Die> inlined_call(Dwarf_Die scope, uint64_t address, int depth = 0) {
    Dwarf_Die child;
    if (depth == kDeepestScope || dwarf_child(&scope, &child) != 0) return {};
    do {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) > 0) return child;
        if (tag != DW_TAG_lexical_block) continue;
        if (auto call = inlined_call(child, address, depth + 1)) return call;
    } while (dwarf_siblingof(&child, &child) == 0);
    return {};
}

}  // namespace

// Clang writes no .debug_aranges, so libdw's own search for a unit would find nothing.
DebugInfo::DebugInfo(const ElfFile& file, const SymbolTable& symbols) : symbols_(symbols) {
    Dwarf* dwarf = dwfl_module_getdwarf(file.module(), &bias_);
    Dwarf_Die unit;
    for (Dwarf_CU* next = nullptr; dwarf_get_units(dwarf, next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
        if (unit.cu != nullptr) add_extents(unit, units_);
    }
}

void DebugInfo::add_extents(Dwarf_Die entry, Extents& extents) {
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
        // Code that the linker discarded is left at address 0 or 1.
        if (start > 1 && start < end) extents.try_emplace(start, Extent{end, entry});
    }
}

Dwarf_Die* DebugInfo::entry_at(Extents& extents, uint64_t address) {
    auto next = extents.upper_bound(address);
    return next != extents.begin() && address < (--next)->second.end ? &next->second.entry : nullptr;
}

void DebugInfo::index_unit(Dwarf_Die unit) {
    if (indexed_units_.insert(unit.addr).second) index_scope(unit, "", 0);
}

void DebugInfo::index_scope(Dwarf_Die parent, const std::string& scope, int depth) {
    Dwarf_Die child;
    if (depth == kDeepestScope || dwarf_child(&parent, &child) != 0) return;
    do {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram) {
            add_extents(child, functions_);
            if (!scope.empty() && dwarf_hasattr(&child, DW_AT_linkage_name) == 0) scopes_.emplace(child.addr, scope);
            if (dwarf_hasattr(&child, DW_AT_declaration) != 0 || dwarf_haschildren(&child) <= 0) continue;
        } else if (tag != DW_TAG_namespace && tag != DW_TAG_module && tag != DW_TAG_class_type &&
                   tag != DW_TAG_structure_type && tag != DW_TAG_union_type && tag != DW_TAG_lexical_block) {
            continue;
        }
        std::string_view name = text_attribute(child, DW_AT_name);
        if (name.empty()) name = tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
        index_scope(child, tag == DW_TAG_lexical_block ? scope : scope + std::string(name) + "::", depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

std::string DebugInfo::name_of(Dwarf_Die function) {
    Dwarf_Die declaration = declaration_of(function);
    Dwarf_Die unit;
    if (dwarf_diecu(&declaration, &unit, nullptr, nullptr) == nullptr) return "";
    std::string_view source;
    if (dwarf_hasattr_integrate(&function, DW_AT_external) == 0) source = text_attribute(unit, DW_AT_name);
    source.remove_prefix(source.rfind('/') + 1);
    if (const std::string_view symbol = linkage_name(function); !symbol.empty()) {
        return symbols_.distinct_name(symbol, source);
    }
    index_unit(unit);
    const auto scope = scopes_.find(declaration.addr);
    const std::string_view name = text_attribute(function, DW_AT_name);
    if (name.empty()) return "";
    return scope != scopes_.end() ? scope->second + std::string(name) : symbols_.distinct_name(name, source);
}

SourceFrame DebugInfo::frame_of(Dwarf_Die function) {
    return {name_of(function), line_attribute(function, DW_AT_decl_file, DW_AT_decl_line)};
}

std::vector<SourceFrame> DebugInfo::frames_at(uint64_t address) {
    address -= bias_;
    const Dwarf_Die* unit = entry_at(units_, address);
    if (unit == nullptr) return {};
    index_unit(full_unit(*unit));
    std::vector<SourceFrame> frames(1);
    if (const Dwarf_Die* function = entry_at(functions_, address)) {
        frames[0] = frame_of(*function);
        for (auto call = inlined_call(*function, address); call; call = inlined_call(*call, address)) {
            SourceFrame inner = frame_of(*call);
            // With -g, Clang wraps a parallel region's body in a second outlined function.
            if (inner.function.empty() || inner.function.find(kRegionWithoutParent) != std::string::npos) continue;
            frames.back().line = line_attribute(*call, DW_AT_call_file, DW_AT_call_line);
            frames.push_back(std::move(inner));
        }
    }
    frames.back().line = line_at(*unit, address);
    return frames;
}

}  // namespace strobo::symbols
