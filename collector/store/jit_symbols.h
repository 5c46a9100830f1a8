#pragma once
// The names that a JIT compiler publishes for debuggers, as LLVM's does for Numba: a list of ELF objects in memory,
// which starts at `__jit_debug_descriptor`. All of it is signal-safe.

#include "collector/store/pending_blobs.h"
#include "collector/system/file.h"
#include "collector/unwind/exported_symbols.h"

namespace strobo::collector {

/// For each module as it is first met.
void look_for_jit_list(const ExportedSymbols& symbols) noexcept;
/// Numba's copy of LLVM does not export the name, so the writer looks in that library's file.
void look_for_jit_list(std::string_view path, const File& file, uintptr_t bias) noexcept;
/// At a sample. The objects are mostly gone by the time that the process ends.
void ask_for_new_jit_symbols() noexcept;

/// For whoever holds the writer's role. False if `pending` ran out of room.
bool store_jit_symbols(PendingBlobs& pending) noexcept;
void forget_jit_symbols() noexcept;

}  // namespace strobo::collector
