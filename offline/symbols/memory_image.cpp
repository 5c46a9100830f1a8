#include "offline/symbols/memory_image.h"

#include <elf.h>
#include <libelf.h>

#include <cstring>
#include <map>
#include <optional>
#include <vector>

#include "offline/symbols/byte_reader.h"

namespace strobo::symbols {
namespace {

/// Zero where the bytes are too few.
template <class Record>
Record record_at(std::string_view bytes, uint64_t offset) {
    Record record{};
    ByteReader(bytes, offset).take(sizeof record).copy(reinterpret_cast<char*>(&record), sizeof record);
    return record;
}

/// The entries of the dynamic section that glibc's loader adds the load address to. Other loaders leave them.
bool is_moved_by_loader(int64_t tag) {
    return tag == DT_HASH || tag == DT_GNU_HASH || tag == DT_SYMTAB || tag == DT_STRTAB || tag == DT_VERSYM ||
           tag == DT_PLTGOT || tag == DT_RELA || tag == DT_REL || tag == DT_JMPREL;
}

struct LoadedTables {
    std::string_view image;
    std::vector<Elf64_Phdr> segments;
    std::map<int64_t, uint64_t> entries;

    /// From the table's start to its segment's end, if the library was loaded `bias` above its stated addresses.
    [[nodiscard]] std::string_view table(int64_t tag, uint64_t bias) const {
        const auto entry = entries.find(tag);
        if (entry == entries.end()) return {};
        for (const Elf64_Phdr& segment : segments) {
            const uint64_t within = entry->second - bias - segment.p_vaddr;
            if (within < segment.p_filesz)
                return ByteReader(image, segment.p_offset + within).take(segment.p_filesz - within);
        }
        return {};
    }

    /// Whether the names that the symbols then have are those that the hash table was made from.
    [[nodiscard]] bool fit(uint64_t bias) const {
        const std::string_view symbols = table(DT_SYMTAB, bias);
        const std::string_view strings = table(DT_STRTAB, bias);
        if (!strings.starts_with('\0') || !symbols.starts_with(std::string(sizeof(Elf64_Sym), '\0'))) return false;

        const bool gnu = entries.contains(DT_GNU_HASH);
        ByteReader hashes(table(gnu ? DT_GNU_HASH : DT_HASH, bias));
        const uint64_t buckets = hashes.fixed(4);
        const uint64_t first_hashed = hashes.fixed(4);
        if (gnu) hashes.take(4 + 8 * hashes.fixed(4));  // The Bloom filter.
        ByteReader firsts(hashes.take(buckets * 4));
        bool any = false;
        for (uint64_t bucket = 0; !firsts.at_end(); ++bucket) {
            const uint64_t number = firsts.fixed(4);
            if (number == 0) continue;
            const auto symbol = record_at<Elf64_Sym>(symbols, number * sizeof(Elf64_Sym));
            const std::string_view rest = ByteReader(strings, symbol.st_name).rest();
            const std::string name(rest.substr(0, rest.find('\0')));
            const uint64_t hash = gnu ? elf_gnu_hash(name.c_str()) : elf_hash(name.c_str());
            if (name.empty() || hash % buckets != bucket) return false;
            if (gnu && (record_at<uint32_t>(hashes.rest(), (number - first_hashed) * 4) | 1) != (hash | 1))
                return false;
            any = true;
        }
        return any;
    }

    /// The load address is a whole number of pages, so the symbol table's place within its page is known.
    [[nodiscard]] std::optional<uint64_t> find_bias() const {
        constexpr uint64_t kSmallestPage = 4096;
        if (!entries.contains(DT_SYMTAB)) return {};
        for (const Elf64_Phdr& segment : segments) {
            const uint64_t distance = entries.at(DT_SYMTAB) - segment.p_vaddr;
            const uint64_t end = std::min<uint64_t>(segment.p_filesz, image.size());
            for (uint64_t within = distance % kSmallestPage; within < end; within += kSmallestPage) {
                if (fit(distance - within)) return distance - within;
            }
        }
        return {};
    }
};

}  // namespace

bool restore_memory_image(std::string& image) {
    auto header = record_at<Elf64_Ehdr>(image, 0);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) return false;
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    std::memcpy(image.data(), &header, sizeof header);

    LoadedTables tables{image};
    std::string_view dynamic;
    for (uint64_t i = 0; i < header.e_phnum; ++i) {
        const auto segment = record_at<Elf64_Phdr>(image, header.e_phoff + i * sizeof(Elf64_Phdr));
        if (segment.p_type == PT_LOAD) tables.segments.push_back(segment);
        if (segment.p_type == PT_DYNAMIC) dynamic = ByteReader(image, segment.p_offset).take(segment.p_filesz);
    }
    std::vector<Elf64_Dyn> entries;
    for (size_t offset = 0; offset + sizeof(Elf64_Dyn) <= dynamic.size(); offset += sizeof(Elf64_Dyn)) {
        entries.push_back(record_at<Elf64_Dyn>(dynamic, offset));
        tables.entries.try_emplace(entries.back().d_tag, entries.back().d_un.d_ptr);
    }
    if (entries.empty()) return true;
    const auto bias = tables.find_bias();
    for (Elf64_Dyn& entry : entries) {
        if (!bias) entry = {};
        if (bias && is_moved_by_loader(entry.d_tag)) entry.d_un.d_ptr -= *bias;
    }
    std::memcpy(image.data() + (dynamic.data() - image.data()), entries.data(), entries.size() * sizeof(Elf64_Dyn));
    return true;
}

}  // namespace strobo::symbols
