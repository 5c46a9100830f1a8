#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "offline/symbols/debug_units.h"
#include "offline/symbols/symbol_table.h"

namespace strobo::symbols {

/// The DWARF of one file. A compilation unit is indexed when an address first falls in it.
class DebugInfo {
public:
    DebugInfo(const ElfFile& file, const SymbolTable& symbols, DebugFindings& findings);

    /// The function that holds `address` and those inlined into it, each with its line. Empty if DWARF doesn't say.
    std::vector<SourceFrame> frames_at(uint64_t address);
    /// The names of all the functions that start at `address`.
    std::set<std::string> functions_starting_at(uint64_t address);
    /// The compiler of the code at `address`, with its options if it recorded them.
    std::string_view producer_at(uint64_t address);
    std::map<std::string, SourceMarks> source_marks() { return dwarf_.source_marks(); }

private:
    /// Code that an entry describes, keyed by its start. Of several with one start, the first counts.
    struct Extent {
        uint64_t end;
        Dwarf_Die entry;
    };
    using Extents = std::multimap<uint64_t, Extent>;
    /// The innermost function around an entry, if any, and the namespaces and classes from there on.
    struct Scope {
        std::optional<Dwarf_Die> function;
        std::string path;
        bool is_local = false;  ///< In a function or a class that has no name, as a lambda's members are.
    };

    static Dwarf_Die* entry_at(Extents& extents, uint64_t address);
    [[nodiscard]] std::optional<Dwarf_Die> inlined_call(Dwarf_Die scope, uint64_t address, int depth = 0) const;
    void index_unit(Dwarf_Die unit);
    /// `holder` is the parent, or what its blocks lie in.
    void index_scope(Dwarf_Die parent, Dwarf_Die holder, const Scope& scope, int depth);
    [[nodiscard]] std::string_view symbol_of_copy(Dwarf_Die function) const;
    enum class Spelling : uint8_t { as_its_symbol, as_if_inlined };
    /// `depth` counts the functions within it whose names this is for.
    std::string name_of(Dwarf_Die function, Spelling spelling = Spelling::as_its_symbol, int depth = 0);
    SourceFrame frame_of(Dwarf_Die function);
    profile::Numbering numbering_of(Dwarf_Die function, const std::string& name);

    const SymbolTable& symbols_;
    DebugUnits dwarf_;
    Extents units_, functions_;
    std::unordered_set<const void*> indexed_units_;
    /// For the functions that have no mangled name, by their entries: where each is declared, and where it has code.
    std::unordered_map<const void*, Scope> scopes_;
    std::unordered_map<const void*, uint64_t> copies_;
    std::unordered_map<const void*, Namesakes<Dwarf_Die>> numbered_;  ///< By unit.
    std::unordered_map<std::string, profile::Numbering> numberings_;  ///< By name.
};

}  // namespace strobo::symbols
