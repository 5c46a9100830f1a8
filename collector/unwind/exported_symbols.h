#pragma once

#include "collector/system/export_tables.h"
#include "collector/unwind/image.h"

namespace strobo::collector {

/// For a module that may be unloaded at any moment.
struct CheckedMemory {
    template <typename Value>
    static Value read(uintptr_t address) noexcept {
        return read_or_zero<Value>(address);
    }
    static bool has_name(uintptr_t address, std::string_view name) noexcept;
};

/// What a loaded module exports, read from its memory. Unlike dlsym this is signal-safe, leaves dlerror alone, and
/// sees a library that was opened locally.
class ExportedSymbols {
public:
    explicit ExportedSymbols(const Image& image) noexcept;

    /// Where the module defines it; empty and at 0 if it doesn't.
    [[nodiscard]] AddressRange find(std::string_view name) const noexcept;

private:
    uintptr_t bias_;
    ExportTables<CheckedMemory> tables_;
};

}  // namespace strobo::collector
