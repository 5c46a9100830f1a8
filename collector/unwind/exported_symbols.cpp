#include "collector/unwind/exported_symbols.h"

#include <algorithm>

namespace strobo::collector {
namespace {

ExportTables<CheckedMemory> export_tables_of(const Image& image) noexcept {
    // The last stays DT_NULL.
    ElfW(Dyn) entries[128] = {};
    const AddressRange section = image.dynamic_section();
    const size_t bytes = std::min(sizeof entries - sizeof entries[0], section.end - section.start);
    return {image.object().bias, copy_if_readable(entries, section.start, bytes) ? entries : nullptr};
}

}  // namespace

bool CheckedMemory::has_name(uintptr_t address, std::string_view name) noexcept {
    char found[64];
    return name.size() < sizeof found && copy_if_readable(found, address, name.size() + 1) &&
           found[name.size()] == '\0' && name == std::string_view(found, name.size());
}

ExportedSymbols::ExportedSymbols(const Image& image) noexcept
    : bias_(image.object().bias), tables_(export_tables_of(image)) {}

AddressRange ExportedSymbols::find(std::string_view name) const noexcept {
    const auto symbol = tables_.find(name);
    return symbol ? AddressRange{bias_ + symbol->st_value, bias_ + symbol->st_value + symbol->st_size} : AddressRange{};
}

}  // namespace strobo::collector
