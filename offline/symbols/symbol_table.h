#pragma once

#include <string>
#include <vector>

#include "offline/symbols/elf_file.h"
#include "offline/symbols/folding.h"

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

/// The functions of an ELF file, from its symbol table, its debug file's or its dynamic one.
class SymbolTable {
public:
    SymbolTable(const ElfFile& file, Folding folding);

    /// The symbol whose size covers `address`, under the best of its aliases; or null.
    [[nodiscard]] const Symbol* covering(uint64_t address) const;
    /// Also finds the symbols without a size that assembly code has.
    [[nodiscard]] const Symbol* starting_at(uint64_t address) const;
    /// The last symbol before `address` if it has no size, and if the table is whole, so that none is missing between.
    [[nodiscard]] const Symbol* label_before(uint64_t address) const;
    [[nodiscard]] const std::vector<Symbol>& all() const { return symbols_; }

    /// The readable name, with parameters or `source` where another function of this file has the same one.
    [[nodiscard]] std::string distinct_name(std::string_view symbol, std::string_view source) const;
    /// The distinct names of a symbol and of those folded into it: "add_halo or zap_cells".
    [[nodiscard]] std::string full_name(const Symbol& symbol) const;

private:
    struct Stem {
        std::string_view key;
        std::string_view text;
        const Symbol* symbol;
    };

    void keep_best_aliases(Folding folding);
    [[nodiscard]] bool is_overloaded(std::string_view stem) const;
    [[nodiscard]] bool has_several_owners(std::string_view stem) const;

    std::vector<Symbol> symbols_;    ///< By address.
    std::vector<uint64_t> reaches_;  ///< The highest end of the symbols up to each.
    std::vector<Stem> stems_;        ///< By key, which puts overloads side by side.
    bool has_local_symbols_ = false;
};

}  // namespace strobo::symbols
