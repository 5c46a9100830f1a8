#pragma once
// Finds a loaded object's symbols without the loader. It takes no lock and allocates nothing.

#include <link.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace strobo::collector {

/// For an object that can't be unloaded meanwhile.
struct TrustedMemory {
    template <typename Value>
    static Value read(uintptr_t address) noexcept {
        return *reinterpret_cast<const Value*>(address);
    }
    static bool has_name(uintptr_t address, std::string_view name) noexcept {
        return name == reinterpret_cast<const char*>(address);
    }
};

/// `Memory` has the two functions of TrustedMemory.
template <typename Memory = TrustedMemory>
class ExportTables {
public:
    /// `dynamic` is the object's dynamic section or a copy of it, or null.
    ExportTables(uintptr_t bias, const ElfW(Dyn) * dynamic) noexcept {
        for (; dynamic != nullptr && dynamic->d_tag != DT_NULL; ++dynamic) {
            const ElfW(Dyn)& entry = *dynamic;
            // The loader has added the bias, unless the section is read-only.
            const uintptr_t address = entry.d_un.d_ptr + (entry.d_un.d_ptr < bias ? bias : 0);
            if (entry.d_tag == DT_SYMTAB) symbols_ = address;
            if (entry.d_tag == DT_STRTAB) names_ = address;
            if (entry.d_tag == DT_VERSYM) versions_ = address;
            if (entry.d_tag == DT_GNU_HASH) gnu_hash_ = address;
            if (entry.d_tag == DT_HASH) old_hash_ = address;
        }
    }

    /// The default version of a symbol that the object defines. Its value lacks the bias.
    [[nodiscard]] std::optional<ElfW(Sym)> find(std::string_view name) const noexcept {
        if (gnu_hash_ != 0) return find_by_gnu_hash(name);
        return old_hash_ != 0 ? find_by_old_hash(name) : std::nullopt;
    }

private:
    /// A damaged table must not make a search endless.
    static constexpr int kMostSteps = 1024;

    static uint32_t word(uintptr_t table, size_t number) noexcept {
        return Memory::template read<uint32_t>(table + number * sizeof(uint32_t));
    }

    [[nodiscard]] std::optional<ElfW(Sym)> symbol_if_named(size_t index, std::string_view name) const noexcept {
        constexpr uint16_t kOldVersion = 0x8000;
        const auto symbol = Memory::template read<ElfW(Sym)>(symbols_ + index * sizeof(ElfW(Sym)));
        if (symbol.st_shndx == SHN_UNDEF || !Memory::has_name(names_ + symbol.st_name, name)) return std::nullopt;
        const uint16_t version = versions_ != 0 ? Memory::template read<uint16_t>(versions_ + 2 * index) : 0;
        return (version & kOldVersion) == 0 ? std::optional(symbol) : std::nullopt;
    }

    [[nodiscard]] std::optional<ElfW(Sym)> find_by_gnu_hash(std::string_view name) const noexcept {
        uint32_t hash = 5381;
        for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
        const auto [bucket_count, first_index, filter_words, unused] =
            Memory::template read<std::array<uint32_t, 4>>(gnu_hash_);
        if (bucket_count == 0) return std::nullopt;
        const uintptr_t buckets = gnu_hash_ + 4 * sizeof(uint32_t) + filter_words * sizeof(uintptr_t);
        uint32_t index = word(buckets, hash % bucket_count);
        for (int tried = 0; index >= first_index && index != 0 && tried < kMostSteps; ++tried, ++index) {
            const uint32_t other = word(buckets, size_t{bucket_count} + index - first_index);
            const auto found = (other | 1) == (hash | 1) ? symbol_if_named(index, name) : std::nullopt;
            if (found || (other & 1) != 0) return found;
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<ElfW(Sym)> find_by_old_hash(std::string_view name) const noexcept {
        uint32_t hash = 0;
        for (const char letter : name) {
            hash = (hash << 4) + static_cast<uint8_t>(letter);
            hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
        }
        const size_t bucket_count = word(old_hash_, 0);
        uint32_t index = bucket_count != 0 ? word(old_hash_, 2 + hash % bucket_count) : 0;
        for (int tried = 0; index != 0 && tried < kMostSteps; ++tried) {
            if (const auto found = symbol_if_named(index, name)) return found;
            index = word(old_hash_, 2 + bucket_count + index);
        }
        return std::nullopt;
    }

    uintptr_t symbols_ = 0, names_ = 0, versions_ = 0, gnu_hash_ = 0, old_hash_ = 0;
};

}  // namespace strobo::collector
