#include "collector/interpose/early_symbol.h"

#include <link.h>
#include <sys/auxv.h>

#include <string_view>

#include "collector/system/libc.h"
#include "collector/system/memory.h"

namespace strobo::collector {
namespace {

/// What a loaded object exports.
struct ExportTables {
    const uint32_t* hashes = nullptr;
    const ElfW(Sym) * symbols = nullptr;
    const char* names = nullptr;
    const uint16_t* versions = nullptr;

    explicit ExportTables(const link_map& object) noexcept {
        for (const ElfW(Dyn)* entry = object.l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
            // The loader relocates these only where it can write to them.
            const uintptr_t address = entry->d_un.d_ptr + (entry->d_un.d_ptr < object.l_addr ? object.l_addr : 0);
            if (entry->d_tag == DT_GNU_HASH) hashes = pointer_to<const uint32_t>(address);
            if (entry->d_tag == DT_SYMTAB) symbols = pointer_to<const ElfW(Sym)>(address);
            if (entry->d_tag == DT_STRTAB) names = pointer_to<const char>(address);
            if (entry->d_tag == DT_VERSYM) versions = pointer_to<const uint16_t>(address);
        }
    }

    /// The default version of that name, or null.
    [[nodiscard]] const ElfW(Sym) * find(std::string_view name) const noexcept {
        uint32_t hash = 5381;
        for (const char letter : name) hash = hash * 33 + static_cast<uint8_t>(letter);
        const uint32_t bucket_count = hashes[0], first_hashed = hashes[1], filter_words = hashes[2];
        if (bucket_count == 0) return nullptr;
        const uint32_t* buckets = hashes + 4 + size_t{filter_words} * sizeof(ElfW(Addr)) / sizeof *hashes;
        const uint32_t* chains = buckets + bucket_count;
        constexpr uint16_t kOldVersion = 0x8000;
        for (uint32_t index = buckets[hash % bucket_count]; index != 0; ++index) {
            const bool is_default = versions == nullptr || (versions[index] & kOldVersion) == 0;
            const bool has_hash = (chains[index - first_hashed] | 1) == (hash | 1);
            if (has_hash && is_default && symbols[index].st_shndx != SHN_UNDEF &&
                name == names + symbols[index].st_name)
                return &symbols[index];
            if ((chains[index - first_hashed] & 1) != 0) break;
        }
        return nullptr;
    }
};

}  // namespace

void* find_next_without_loader(const char* name) noexcept {
    const link_map* object = _r_debug.r_map;
    while (object != nullptr && object->l_ld != _DYNAMIC) object = object->l_next;
    // What comes after the loader itself may have been opened later, and can be closed at any moment.
    while (object != nullptr && (object = object->l_next) != nullptr && object->l_addr != _r_debug.r_ldbase) {
        const ExportTables tables(*object);
        if (tables.hashes == nullptr) return nullptr;
        if (const ElfW(Sym)* symbol = tables.find(name)) {
            const bool is_plain = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
            return is_plain ? pointer_to<void>(object->l_addr + symbol->st_value) : nullptr;
        }
    }
    return nullptr;
}

void bind_clock_to_vdso() noexcept {
    const uintptr_t vdso = getauxval(AT_SYSINFO_EHDR);
    const link_map* object = _r_debug.r_map;
    // It comes before any library.
    while (object != nullptr && object->l_addr != vdso && object->l_ld != _DYNAMIC) object = object->l_next;
    if (vdso == 0 || object == nullptr || object->l_addr != vdso) return;
    const ExportTables tables(*object);
    for (const char* name : {"__vdso_clock_gettime", "__kernel_clock_gettime"}) {
        if (const ElfW(Sym)* symbol = tables.hashes != nullptr ? tables.find(name) : nullptr)
            libc.clock_gettime =
                reinterpret_cast<decltype(libc.clock_gettime)>(pointer_to<void>(vdso + symbol->st_value));
    }
}

}  // namespace strobo::collector
