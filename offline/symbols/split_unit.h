#pragma once

#include "offline/symbols/dwarf_file.h"

namespace strobo::symbols {

struct AddressRange {
    uint64_t start, end;
};

/// One unit's part of each section of a .dwo or .dwp file.
struct SplitSections {
    std::string_view info, abbreviations, string_offsets, strings, range_lists;
};

/// The half of a compilation unit that -gsplit-dwarf moves out of the binary. The other half, its skeleton, has the
/// addresses and the lines. libdw joins the two only where it opens the file itself, so addresses are decoded here.
class SplitUnit {
public:
    /// Null unless `sections` hold the other half of `skeleton`, which is a unit of `binary`.
    static std::unique_ptr<SplitUnit> open(const SplitSections& sections, Dwarf_Die skeleton, const DwarfFile& binary);

    [[nodiscard]] Dwarf_Die unit() const { return unit_; }
    [[nodiscard]] Dwarf_Die skeleton() const { return skeleton_; }
    /// The code that an entry of this unit describes.
    [[nodiscard]] std::vector<AddressRange> ranges_of(Dwarf_Die entry) const;

private:
    [[nodiscard]] uint64_t address_numbered(uint64_t index) const;
    [[nodiscard]] std::optional<uint64_t> address_attribute(Dwarf_Die entry, unsigned name) const;
    [[nodiscard]] std::vector<AddressRange> range_list_at(uint64_t offset) const;
    [[nodiscard]] std::vector<AddressRange> address_pairs_at(uint64_t offset) const;

    std::unique_ptr<DwarfFile> file_;
    Dwarf_Die unit_{}, skeleton_{};
    Dwarf_Half version_ = 0;
    uint8_t address_size_ = 0, offset_size_ = 0;
    uint64_t base_address_ = 0;
    std::string_view addresses_, ranges_;
};

/// The number that the two halves of a unit share.
uint64_t split_unit_id(Dwarf_Die unit);

}  // namespace strobo::symbols
