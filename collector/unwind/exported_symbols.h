#pragma once

#include "collector/unwind/image.h"

namespace strobo::collector {

/// What a loaded module exports, read from its memory. Unlike dlsym this is signal-safe, leaves dlerror alone, and
/// sees a library that was opened locally.
class ExportedSymbols {
public:
    explicit ExportedSymbols(const Image& image) noexcept;

    /// Where the module defines it; empty and at 0 if it doesn't.
    [[nodiscard]] AddressRange find(std::string_view name) const noexcept;

private:
    [[nodiscard]] AddressRange symbol_if_named(uint32_t index, std::string_view name) const noexcept;
    [[nodiscard]] AddressRange find_by_gnu_hash(std::string_view name) const noexcept;
    [[nodiscard]] AddressRange find_by_old_hash(std::string_view name) const noexcept;

    uintptr_t bias_;
    uintptr_t symbols_ = 0, names_ = 0, gnu_hash_ = 0, old_hash_ = 0;
};

}  // namespace strobo::collector
