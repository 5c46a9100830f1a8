#include "offline/symbols/split_unit.h"

#include <dwarf.h>

#include "offline/symbols/byte_reader.h"

namespace strobo::symbols {
namespace {

struct UnitStrings {
    std::string offsets, text;
};

/// All units of a package share its strings, which are too many to copy for each. This takes only one unit's.
UnitStrings strings_of(const SplitSections& sections, size_t header_size, size_t offset_size) {
    ByteReader offsets(sections.string_offsets);
    UnitStrings own{std::string(offsets.take(header_size)), ""};
    while (!offsets.at_end()) {
        const std::string_view rest = ByteReader(sections.strings, offsets.fixed(offset_size)).rest();
        const uint64_t offset = own.text.size();
        own.offsets.append(reinterpret_cast<const char*>(&offset), offset_size);
        own.text.append(rest.substr(0, rest.find('\0'))).push_back('\0');
    }
    return own;
}

/// dwarf_formudata would check an offset against a section that libdw has not been given.
std::optional<uint64_t> stored_number(const Dwarf_Attribute& attribute, size_t size, std::string_view info) {
    ByteReader reader(info, reinterpret_cast<const char*>(attribute.valp) - info.data());
    const uint64_t number = size != 0 ? reader.fixed(size) : reader.unsigned_leb();
    return reader.failed() ? std::nullopt : std::optional(number);
}

constexpr char kSplitInfo[] = ".debug_info.dwo";

}  // namespace

uint64_t split_unit_id(Dwarf_Die unit) {
    uint64_t id = 0;
    dwarf_cu_info(unit.cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
    return number_attribute(unit, DW_AT_GNU_dwo_id).value_or(id);
}

std::unique_ptr<SplitUnit> SplitUnit::open(const SplitSections& sections, Dwarf_Die skeleton, const DwarfFile& binary) {
    auto split = std::make_unique<SplitUnit>();
    split->skeleton_ = skeleton;
    if (dwarf_cu_info(skeleton.cu, &split->version_, nullptr, nullptr, nullptr, nullptr, &split->address_size_,
                      &split->offset_size_) != 0) {
        return nullptr;
    }
    const bool standard = split->version_ >= 5;
    const UnitStrings strings =
        strings_of(sections, standard ? size_t{2} * split->offset_size_ : 0, split->offset_size_);
    split->file_ = std::make_unique<DwarfFile>(DwarfFile::Sections{{kSplitInfo, sections.info},
                                                                   {".debug_abbrev.dwo", sections.abbreviations},
                                                                   {".debug_str_offsets.dwo", strings.offsets},
                                                                   {".debug_str.dwo", strings.text},
                                                                   {".debug_rnglists.dwo", sections.range_lists}});
    const auto from = [&](std::string_view section, unsigned base) {
        return ByteReader(binary.section(section), number_attribute(skeleton, base).value_or(0)).rest();
    };
    split->addresses_ =
        from(".debug_addr", dwarf_hasattr(&skeleton, DW_AT_addr_base) ? DW_AT_addr_base : DW_AT_GNU_addr_base);
    split->ranges_ =
        standard ? split->file_->section(".debug_rnglists.dwo") : from(".debug_ranges", DW_AT_GNU_ranges_base);
    Dwarf_Attribute low;
    dwarf_formaddr(dwarf_attr(&skeleton, DW_AT_low_pc, &low), &split->base_address_);

    Dwarf_Die& unit = split->unit_;
    for (Dwarf_CU* next = nullptr;
         dwarf_get_units(split->file_->dwarf(), next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
        if (unit.cu != nullptr && split_unit_id(unit) == split_unit_id(skeleton)) return split;
    }
    return nullptr;
}

uint64_t SplitUnit::address_numbered(uint64_t index) const {
    return ByteReader(addresses_, index * address_size_).fixed(address_size_);
}

std::optional<uint64_t> SplitUnit::address_attribute(Dwarf_Die entry, unsigned name) const {
    Dwarf_Attribute attribute;
    if (dwarf_attr(&entry, name, &attribute) == nullptr) return {};
    const bool sized = attribute.form >= DW_FORM_addrx1 && attribute.form <= DW_FORM_addrx4;
    if (!sized && attribute.form != DW_FORM_addrx && attribute.form != DW_FORM_GNU_addr_index) return {};
    const auto index =
        stored_number(attribute, sized ? attribute.form - DW_FORM_addrx1 + 1 : 0, file_->section(kSplitInfo));
    return index ? std::optional(address_numbered(*index)) : std::nullopt;
}

/// DWARF 5's .debug_rnglists.
std::vector<AddressRange> SplitUnit::range_list_at(uint64_t offset) const {
    std::vector<AddressRange> ranges;
    ByteReader list(ranges_, offset);
    for (uint64_t base = base_address_;;) {
        const uint64_t kind = list.fixed(1);
        if (kind == DW_RLE_base_addressx) {
            base = address_numbered(list.unsigned_leb());
        } else if (kind == DW_RLE_offset_pair) {
            ranges.push_back({base + list.unsigned_leb(), base + list.unsigned_leb()});
        } else if (kind == DW_RLE_startx_endx || kind == DW_RLE_startx_length) {
            const uint64_t start = address_numbered(list.unsigned_leb());
            const uint64_t second = list.unsigned_leb();
            ranges.push_back({start, kind == DW_RLE_startx_endx ? address_numbered(second) : start + second});
        } else {
            // The other kinds hold addresses, which nobody would relocate in a split unit.
            return ranges;
        }
    }
}

/// DWARF 4's .debug_ranges, which stays in the binary.
std::vector<AddressRange> SplitUnit::address_pairs_at(uint64_t offset) const {
    std::vector<AddressRange> ranges;
    ByteReader list(ranges_, offset);
    for (uint64_t base = base_address_;;) {
        const AddressRange pair{list.fixed(address_size_), list.fixed(address_size_)};
        if (pair.start == 0 && pair.end == 0) return ranges;
        if (pair.start == (address_size_ == 4 ? UINT32_MAX : UINT64_MAX)) {
            base = pair.end;
        } else {
            ranges.push_back({base + pair.start, base + pair.end});
        }
    }
}

std::vector<AddressRange> SplitUnit::ranges_of(Dwarf_Die entry) const {
    if (const auto low = address_attribute(entry, DW_AT_low_pc); low && dwarf_hasattr(&entry, DW_AT_high_pc)) {
        const auto high = address_attribute(entry, DW_AT_high_pc);
        return {{*low, high ? *high : *low + number_attribute(entry, DW_AT_high_pc).value_or(0)}};
    }
    Dwarf_Attribute attribute;
    if (dwarf_attr(&entry, DW_AT_ranges, &attribute) == nullptr) return {};
    const bool numbered = attribute.form == DW_FORM_rnglistx;
    const auto number = stored_number(attribute, numbered ? 0 : offset_size_, file_->section(kSplitInfo));
    if (!number) return {};
    if (version_ < 5) return address_pairs_at(*number);
    if (!numbered) return range_list_at(*number);
    // A table of offsets follows the header, and they count from there.
    const uint64_t header_size = offset_size_ == 8 ? 20 : 12;
    return range_list_at(header_size + ByteReader(ranges_, header_size + *number * offset_size_).fixed(offset_size_));
}

}  // namespace strobo::symbols
