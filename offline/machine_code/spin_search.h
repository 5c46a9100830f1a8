#pragma once
// Spins anywhere in a binary. Only the functions whose bytes look promising are decoded.

#include "offline/machine_code/spins.h"

namespace strobo::machine_code {

struct CounterUse {
    bool has_spin = false;
    SymbolNames readers;  ///< The exported functions that give the counter, on which another binary can spin.
};

/// It goes by the bytes alone, and needs no symbols.
bool may_read_counter(const symbols::ElfFile& file);
/// `foreign_readers` are those of the binaries that were loaded beside it.
CounterUse search_for_counter(Image& image, const SymbolNames& foreign_readers);
bool has_spin_on_memory(Image& image);

}  // namespace strobo::machine_code
