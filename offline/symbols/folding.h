#pragma once
// Several symbols at one address are either names that one function was given, or functions whose identical code was
// folded into one copy. ELF does not record which, so it is told from the names and from who could have folded them.

#include <span>
#include <vector>

#include "offline/symbols/elf_file.h"

namespace strobo::symbols {

struct Symbol;

/// Who may have folded a file's functions.
enum class Folding : uint8_t {
    none,      ///< The C library, MPI and OpenMP, which are full of aliases, and whose names other rules depend on.
    compiler,  ///< GNU ld folds nothing. Compilers fold only functions whose address nobody can compare.
    linker,    ///< gold, lld and mold fold any function, when given --icf.
};

Folding folding_of(const ElfFile& file, std::string_view file_name);

bool is_linked_by_gold(const ElfFile& file);

/// Those of `symbols`, which have one address, that are other functions than the first.
std::vector<Symbol> folded_among(std::span<const Symbol> symbols, Folding folding);

}  // namespace strobo::symbols
