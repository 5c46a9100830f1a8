#pragma once

#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "offline/symbols/elf_file.h"
#include "offline/symbols/folding.h"
#include "offline/symbols/name_order.h"
#include "offline/symbols/namesakes.h"

namespace strobo::symbols {

/// Its views last as long as the ElfFile.
struct Symbol {
    uint64_t address;
    uint64_t size;
    std::string_view name;
    std::string_view source;  ///< The source file's base name, for a symbol that is local to it.
    bool exported;
    bool mpi_binding;
    /// The other functions whose code was identical, and was folded into this one copy.
    std::vector<Symbol> folded;
};

/// The functions of an ELF file, from its symbol table, its debug file's or its dynamic one. A library can have a
/// hundred thousand of them and a single sample, so names are looked at only as they are asked for. One thread at a
/// time may use it.
class SymbolTable {
public:
    SymbolTable(const ElfFile& file, Folding folding);

    /// The symbol whose size covers `address`, under the best of its aliases; or null.
    [[nodiscard]] const Symbol* covering(uint64_t address) const;
    /// Also finds the symbols without a size that assembly code has.
    [[nodiscard]] const Symbol* starting_at(uint64_t address) const;
    /// The last symbol before `address` if it has no size, and if the table is whole, so that none is missing between.
    [[nodiscard]] const Symbol* label_before(uint64_t address) const;
    /// One for each address. It is slow for a large file.
    [[nodiscard]] std::vector<const Symbol*> all() const;
    /// Whether this is the stem of an exported symbol that is the best of its aliases.
    [[nodiscard]] bool exports(std::string_view stem) const;

    /// The exported function that has this symbol; or null.
    [[nodiscard]] const Symbol* exported_as(std::string_view symbol) const;

    /// The readable name, with parameters or `source` where another function of this file has the same one.
    [[nodiscard]] std::string distinct_name(std::string_view symbol, std::string_view source) const;
    /// The distinct names of a symbol and of those folded into it: "add_halo or zap_cells".
    [[nodiscard]] std::string full_name(const Symbol& symbol) const;
    /// The distinct names of the functions that differ from this one only in their numbers, and maybe of more.
    [[nodiscard]] std::set<std::string> names_in_series_of(const Symbol& symbol) const;

private:
    /// A symbol as the file lists it, which may be only an alias.
    struct Entry {
        uint64_t address;
        uint64_t size;
        const char* name;
        uint32_t source;  ///< Indexes `sources_`.
        bool exported;
    };

    [[nodiscard]] const Symbol& best_at(uint64_t address) const;
    /// Null for an alias that is not shown.
    [[nodiscard]] const Symbol* shown_symbol(const Entry& entry) const;
    [[nodiscard]] NameOrder& name_order() const;
    /// The shown symbols whose stems differ from this one at most in a method's qualifiers.
    [[nodiscard]] std::vector<const Symbol*> namesakes_of(std::string_view stem) const;
    [[nodiscard]] bool is_overloaded(std::string_view stem) const;
    [[nodiscard]] bool has_several_owners(std::string_view stem) const;

    Folding folding_;
    std::vector<Entry> entries_;                 ///< By address.
    std::vector<uint64_t> reaches_;              ///< The highest end of the entries up to each.
    std::vector<std::string_view> sources_{""};  ///< The first stands for none.
    bool has_local_symbols_ = false;
    mutable std::unordered_map<uint64_t, Symbol> best_;  ///< By address.
    mutable std::optional<NameOrder> name_order_;        ///< Of the entries.
    mutable std::optional<Namesakes<const Entry*>> numbered_;
};

}  // namespace strobo::symbols
