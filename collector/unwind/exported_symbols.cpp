#include "collector/unwind/exported_symbols.h"

#include <algorithm>
#include <array>

namespace strobo::collector {
namespace {

/// A damaged table must not make the search endless.
constexpr int kLongestChain = 64;

}  // namespace

ExportedSymbols::ExportedSymbols(const Image& image) noexcept : bias_(image.object().bias) {
    ElfW(Dyn) entries[128];
    const AddressRange section = image.dynamic_section();
    const size_t count = std::min(std::size(entries), (section.end - section.start) / sizeof entries[0]);
    if (!copy_if_readable(entries, section.start, count * sizeof entries[0])) return;
    for (const auto& entry : std::span(entries, count)) {
        if (entry.d_tag == DT_NULL) break;
        // The loader has added the bias, unless the section is read-only.
        const uintptr_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < bias_ ? bias_ : 0);
        if (entry.d_tag == DT_SYMTAB) symbols_ = address;
        if (entry.d_tag == DT_STRTAB) names_ = address;
        if (entry.d_tag == DT_GNU_HASH) gnu_hash_ = address;
        if (entry.d_tag == DT_HASH) old_hash_ = address;
    }
}

AddressRange ExportedSymbols::symbol_if_named(uint32_t index, std::string_view name) const noexcept {
    const auto symbol = read_or_zero<ElfW(Sym)>(symbols_ + index * sizeof(ElfW(Sym)));
    char found[64];
    const bool is_it = symbol.st_shndx != SHN_UNDEF && name.size() < sizeof found &&
                       copy_if_readable(found, names_ + symbol.st_name, name.size() + 1) &&
                       found[name.size()] == '\0' && name == std::string_view(found, name.size());
    return is_it ? AddressRange{bias_ + symbol.st_value, bias_ + symbol.st_value + symbol.st_size} : AddressRange{};
}

AddressRange ExportedSymbols::find_by_gnu_hash(std::string_view name) const noexcept {
    uint32_t hash = 5381;
    for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
    const auto [bucket_count, first_index, filter_words, unused] = read_or_zero<std::array<uint32_t, 4>>(gnu_hash_);
    if (bucket_count == 0) return {};
    const uintptr_t buckets = gnu_hash_ + 4 * sizeof(uint32_t) + filter_words * sizeof(uintptr_t);
    const uintptr_t hashes = buckets + bucket_count * sizeof(uint32_t);
    uint32_t index = read_or_zero<uint32_t>(buckets + hash % bucket_count * sizeof(uint32_t));
    for (int tried = 0; index >= first_index && index != 0 && tried < kLongestChain; ++tried, ++index) {
        const auto other = read_or_zero<uint32_t>(hashes + (index - first_index) * sizeof(uint32_t));
        const AddressRange found = (other | 1) == (hash | 1) ? symbol_if_named(index, name) : AddressRange{};
        if (found.start != 0 || (other & 1) != 0) return found;
    }
    return {};
}

AddressRange ExportedSymbols::find_by_old_hash(std::string_view name) const noexcept {
    uint32_t hash = 0;
    for (const char letter : name) {
        hash = (hash << 4) + static_cast<uint8_t>(letter);
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const auto word = [&](size_t number) { return read_or_zero<uint32_t>(old_hash_ + number * sizeof(uint32_t)); };
    const size_t bucket_count = word(0);
    uint32_t index = bucket_count != 0 ? word(2 + hash % bucket_count) : 0;
    for (int tried = 0; index != 0 && tried < kLongestChain; ++tried, index = word(2 + bucket_count + index)) {
        if (const AddressRange found = symbol_if_named(index, name); found.start != 0) return found;
    }
    return {};
}

AddressRange ExportedSymbols::find(std::string_view name) const noexcept {
    if (gnu_hash_ != 0) return find_by_gnu_hash(name);
    return old_hash_ != 0 ? find_by_old_hash(name) : AddressRange{};
}

}  // namespace strobo::collector
