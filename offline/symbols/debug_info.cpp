#include "offline/symbols/debug_info.h"

#include <dwarf.h>

#include <algorithm>

#include "offline/symbols/names.h"
#include "offline/symbols/producer.h"
#include "offline/symbols/scopes.h"

namespace strobo::symbols {
namespace {

/// Bounds the walks through a damaged file.
constexpr int kDeepestScope = 200;

std::string_view linkage_name(Dwarf_Die entry) {
    const std::string_view name = text_attribute(entry, DW_AT_linkage_name);
    return name.empty() ? text_attribute(entry, DW_AT_MIPS_linkage_name) : name;
}

bool is_cpp_symbol(std::string_view symbol) { return symbol.starts_with("_Z"); }

Dwarf_Die declaration_of(Dwarf_Die entry) {
    for (int step = 0; step < kMostOrigins; ++step) {
        const auto origin = origin_of(entry);
        if (!origin) break;
        entry = *origin;
    }
    return entry;
}

std::string_view plain_name(Dwarf_Die function) {
    const std::string_view symbol = linkage_name(function);
    return symbol.empty() ? text_attribute(function, DW_AT_name) : symbol;
}

const void* unit_of(Dwarf_Die entry) {
    Dwarf_Die unit{};
    dwarf_diecu(&entry, &unit, nullptr, nullptr);
    return unit.addr;
}

}  // namespace

// Clang writes no .debug_aranges, so libdw's own search for a unit would find nothing.
DebugInfo::DebugInfo(const ElfFile& file, const SymbolTable& symbols, DebugFindings& findings)
    : symbols_(symbols), dwarf_(file, findings) {
    for (const Dwarf_Die& unit : dwarf_.all()) {
        for (const auto [start, end] : dwarf_.ranges_of_unit(unit)) units_.emplace(start, Extent{end, unit});
    }
}

/// The inlined call directly inside `scope` that holds `address`.
std::optional<Dwarf_Die> DebugInfo::inlined_call(Dwarf_Die scope, uint64_t address, int depth) const {
    const auto holds = [&](AddressRange range) { return range.start <= address && address < range.end; };
    Dwarf_Die child;
    if (depth == kDeepestScope || dwarf_child(&scope, &child) != 0) return {};
    do {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && std::ranges::any_of(dwarf_.ranges_of(child), holds)) return child;
        if (tag != DW_TAG_lexical_block) continue;
        if (auto call = inlined_call(child, address, depth + 1)) return call;
    } while (dwarf_siblingof(&child, &child) == 0);
    return {};
}

Dwarf_Die* DebugInfo::entry_at(Extents& extents, uint64_t address) {
    const auto next = extents.upper_bound(address);
    if (next == extents.begin()) return nullptr;
    Extent& extent = extents.lower_bound(std::prev(next)->first)->second;
    return address < extent.end ? &extent.entry : nullptr;
}

void DebugInfo::index_unit(Dwarf_Die unit) {
    if (indexed_units_.insert(unit.addr).second) index_scope(unit, unit, {}, 0);
}

void DebugInfo::index_scope(Dwarf_Die parent, Dwarf_Die holder, const Scope& scope, int depth) {
    Dwarf_Die child;
    if (depth == kDeepestScope || dwarf_child(&parent, &child) != 0) return;
    do {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram) {
            for (const auto [start, end] : dwarf_.ranges_of(child)) {
                functions_.emplace(start, Extent{end, child});
                if (linkage_name(child).empty()) copies_.emplace(declaration_of(child).addr, start);
            }
            if ((scope.function || !scope.path.empty()) && !is_cpp_symbol(text_attribute(child, DW_AT_linkage_name)))
                scopes_.emplace(child.addr, scope);
            if (const std::string_view name = plain_name(child); scope.is_local || may_be_numbered(name))
                numbered_[unit_of(child)].add(name, child);
            if (dwarf_hasattr(&child, DW_AT_declaration) == 0) index_scope(child, child, {child, "", true}, depth + 1);
        } else if (tag == DW_TAG_lexical_block) {
            index_scope(child, holder, scope, depth + 1);
        } else if (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
                   tag == DW_TAG_structure_type || tag == DW_TAG_union_type) {
            const std::string name = name_of_scope(child, holder);
            index_scope(child, child,
                        {scope.function, scope.path + name + "::", scope.is_local || name.starts_with('{')}, depth + 1);
        }
    } while (dwarf_siblingof(&child, &child) == 0);
}

/// GCC records no mangled name for what is local to a file, but a copy that was not inlined has a symbol.
std::string_view DebugInfo::symbol_of_copy(Dwarf_Die function) const {
    const auto copy = copies_.find(declaration_of(function).addr);
    const Symbol* symbol = copy != copies_.end() ? symbols_.covering(copy->second) : nullptr;
    if (symbol == nullptr || !symbol->folded.empty() || !is_cpp_symbol(symbol->name)) return "";
    // A linker can have folded it into another function, and dropped its symbol.
    const std::string_view name = text_attribute(function, DW_AT_name);
    const ReadableName found = readable_name(symbol->name);
    return found.region.empty() && found.function.find(name.substr(0, name.find('<'))) != name.npos ? symbol->name : "";
}

std::string DebugInfo::name_of(Dwarf_Die function, Spelling spelling, int depth) {
    Dwarf_Die declaration = declaration_of(function);
    Dwarf_Die unit;
    if (depth == kDeepestScope || dwarf_diecu(&declaration, &unit, nullptr, nullptr) == nullptr) return "";
    std::string_view source;
    if (Dwarf_Attribute external; inherited_attribute(function, DW_AT_external, external) == nullptr) {
        source = text_attribute(unit, DW_AT_name);
    }
    source.remove_prefix(source.rfind('/') + 1);
    // As a scope, Fortran's "outer_" is "outer".
    if (const std::string_view symbol = linkage_name(function); depth == 0 ? !symbol.empty() : is_cpp_symbol(symbol)) {
        return symbols_.distinct_name(symbol, source);
    }
    index_unit(unit);
    const std::string_view name = text_attribute(function, DW_AT_name);
    if (name.empty()) return "";
    if (const std::string_view symbol = spelling == Spelling::as_its_symbol ? symbol_of_copy(function) : "";
        !symbol.empty())
        return symbols_.distinct_name(symbol, source);
    const auto found = scopes_.find(declaration.addr);
    // With -g1, GCC leaves out what it is a member of. All lambdas would be one row, so their time is their callers'.
    if (found == scopes_.end() && name.starts_with("operator()")) return "";
    if (found == scopes_.end()) return symbols_.distinct_name(name, source);
    const Scope scope = found->second;
    if (!scope.function) return scope.path + std::string(name);
    const std::string region = readable_name(name).region;
    return name_of(*scope.function, spelling, depth + 1) +
           (region.empty() ? "::" + scope.path + std::string(name) : region);
}

SourceFrame DebugInfo::frame_of(Dwarf_Die function) {
    SourceFrame frame{name_of(function), dwarf_.line_attribute(function, DW_AT_decl_file, DW_AT_decl_line)};
    frame.numbering = numbering_of(function, frame.function);
    return frame;
}

profile::Numbering DebugInfo::numbering_of(Dwarf_Die function, const std::string& name) {
    if (profile::series_of(name).empty()) return {};
    const auto [known, is_new] = numberings_.try_emplace(name);
    if (!is_new) return known->second;
    // Naming one can index another unit.
    const std::vector namesakes = numbered_[unit_of(declaration_of(function))].of(plain_name(function));
    // GCC's debug information doesn't number the lambdas among a template's arguments.
    const bool has_number = !profile::series_of(name_of(function, Spelling::as_if_inlined)).empty();
    const Spelling spelling = has_number ? Spelling::as_if_inlined : Spelling::as_its_symbol;
    std::set<std::string> names;
    for (const Dwarf_Die& other : namesakes) names.insert(name_of(other, spelling));
    const std::string own = name_of(function, spelling);
    return known->second = names.contains(own) ? profile::numbering_of(own, names) : profile::Numbering{};
}

std::set<std::string> DebugInfo::functions_starting_at(uint64_t address) {
    // Every unit that uses an inline function has a copy of it there.
    constexpr int kMostUnits = 16;
    int indexed = 0;
    for (auto [unit, end] = units_.equal_range(address); unit != end && indexed < kMostUnits; ++unit, ++indexed)
        index_unit(dwarf_.full_unit(unit->second.entry));
    std::vector<Dwarf_Die> functions;
    for (auto [one, end] = functions_.equal_range(address); one != end; ++one) functions.push_back(one->second.entry);
    std::set<std::string> names;
    for (const Dwarf_Die& function : functions) names.insert(name_of(function));
    names.erase("");
    return names;
}

std::string_view DebugInfo::producer_at(uint64_t address) {
    const Dwarf_Die* unit = entry_at(units_, address);
    return unit != nullptr ? text_attribute(dwarf_.full_unit(*unit), DW_AT_producer) : "";
}

std::vector<SourceFrame> DebugInfo::frames_at(uint64_t address) {
    const Dwarf_Die* unit = entry_at(units_, address);
    if (unit == nullptr) return {};
    const Dwarf_Die full_unit = dwarf_.full_unit(*unit);
    index_unit(full_unit);
    std::vector<SourceFrame> frames(1);
    if (const Dwarf_Die* function = entry_at(functions_, address)) {
        frames[0] = frame_of(*function);
        frames[0].unoptimised = shows_no_optimisation(text_attribute(full_unit, DW_AT_producer));
        for (auto call = inlined_call(*function, address); call; call = inlined_call(*call, address)) {
            SourceFrame inner = frame_of(*call);
            // With -g, Clang wraps a parallel region's body in a second outlined function.
            if (inner.function.empty() || inner.function.find(kRegionWithoutParent) != std::string::npos) continue;
            frames.back().line = dwarf_.line_attribute(*call, DW_AT_call_file, DW_AT_call_line);
            frames.push_back(std::move(inner));
        }
    }
    frames.back().line = dwarf_.line_at(*unit, address);
    return frames;
}

}  // namespace strobo::symbols
