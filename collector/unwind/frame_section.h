#pragma once

#include <cstdint>
#include <span>

#include "collector/system/memory.h"

namespace strobo::collector {

/// The start of an .eh_frame_hdr.
struct EhFrameHeader {
    uint8_t version, frames_encoding, count_encoding, table_encoding;
    int32_t frames;
    uint32_t count;

    /// A sorted table of 32-bit offsets is what every linker writes, unless it fails to sort the entries.
    [[nodiscard]] bool has_table() const noexcept {
        return version == 1 && frames_encoding == 0x1b && count_encoding == 0x03 && table_encoding == 0x3b;
    }
};

/// A copy of an .eh_frame or a .debug_frame, with an index of its entries. It keeps the addresses that the module was
/// linked at, so it holds wherever that is loaded. Zeroed memory is an empty one. Signal-safe.
class FrameSection {
public:
    enum class Format : uint8_t { eh_frame, debug_frame };

    /// Keeps `bytes`, which lie in whole words of their own, and are aligned as `address` is. It rewrites a
    /// .debug_frame as an .eh_frame, the only kind that every build of libunwind reads. Damaged entries are left out.
    void adopt(std::span<uint8_t> bytes, uintptr_t address, Format format) noexcept;

    [[nodiscard]] bool is_empty() const noexcept { return index_.empty(); }
    /// The address of the only entry that can cover `code`; 0 if there is none.
    [[nodiscard]] uintptr_t entry_before(uintptr_t code) const noexcept;
    /// The section's addresses, widened to whole words.
    [[nodiscard]] AddressRange addresses() const noexcept { return addresses_; }
    /// From those to the copy.
    [[nodiscard]] uintptr_t shift() const noexcept { return shift_; }

private:
    struct Indexed {
        uintptr_t code, entry;
    };

    std::span<const Indexed> index_;
    AddressRange addresses_;
    uintptr_t shift_;
};

}  // namespace strobo::collector
