#include "offline/symbols/elf_sections.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "offline/symbols/byte_reader.h"

namespace strobo::symbols {
namespace {

/// ELFCOMPRESS_ZSTD, which <elf.h> lacks before glibc 2.37.
constexpr uint64_t kZstdCompression = 2;

bool unpack_into(std::string& contents, uint64_t method, std::string_view packed) {
    if (method == kZstdCompression) {
        return ZSTD_decompress(contents.data(), contents.size(), packed.data(), packed.size()) == contents.size();
    }
    uLongf size = contents.size();
    return uncompress(reinterpret_cast<Bytef*>(contents.data()), &size, reinterpret_cast<const Bytef*>(packed.data()),
                      packed.size()) == Z_OK &&
           size == contents.size();
}

}  // namespace

int open_regular_file(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored) ? ::open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
}

std::unique_ptr<ElfSections> ElfSections::open(const std::filesystem::path& path) {
    [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
    const int descriptor = open_regular_file(path);
    if (descriptor < 0) return nullptr;
    decltype(owned_) elf(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr), elf_end);
    const bool readable = elf && elf_kind(elf.get()) == ELF_K_ELF && elf_cntl(elf.get(), ELF_C_FDREAD) == 0;
    close(descriptor);
    if (!readable) return nullptr;
    auto file = std::make_unique<ElfSections>(elf.get());
    file->owned_ = std::move(elf);
    return file;
}

ElfSections::ElfSections(Elf* elf) : elf_(elf) {
    size_t size = 0;
    size_t names = 0;
    const char* image = elf_rawfile(elf, &size);
    if (image == nullptr || elf_getshdrstrndx(elf, &names) != 0) return;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        GElf_Shdr header;
        const char* text = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : nullptr;
        if (text == nullptr || header.sh_type == SHT_NOBITS) continue;
        std::string name = text;
        Packing packing = (header.sh_flags & SHF_COMPRESSED) != 0 ? Packing::standard : Packing::none;
        if (name.starts_with(".zdebug_")) {
            name.erase(1, 1);
            packing = Packing::old_gnu;
        }
        has_compressed_ |= packing != Packing::none;
        sections_.emplace(name, Section{ByteReader({image, size}, header.sh_offset).take(header.sh_size), packing});
    }
}

bool ElfSections::is_cut_short() const {
    GElf_Ehdr header;
    return sections_.empty() && gelf_getehdr(elf_, &header) != nullptr && header.e_shoff != 0;
}

std::string ElfSections::unpack(std::string_view name, const Section& section) {
    ByteReader reader(section.stored);
    uint64_t method = ELFCOMPRESS_ZLIB;
    uint64_t size = 0;
    if (section.packing == Packing::old_gnu) {
        if (reader.take(4) != "ZLIB") return std::string(section.stored);
        size = __builtin_bswap64(reader.fixed(8));
    } else {
        const size_t word = gelf_getclass(elf_) == ELFCLASS64 ? 8 : 4;
        method = static_cast<uint32_t>(reader.fixed(word));
        size = reader.fixed(word);
        reader.take(word);
    }
    if (method != ELFCOMPRESS_ZLIB && method != kZstdCompression) {
        problem_ = fmt::format("{} is compressed by an unknown method", name);
        return "";
    }
    // Far above what DWARF reaches. A damaged header must not make us ask for all memory.
    constexpr uint64_t kBestRatio = 1024;
    constexpr uint64_t kAlwaysAffordable = 64 << 20;
    if (size <= kAlwaysAffordable || size / kBestRatio <= reader.rest().size()) {
        std::string contents(size, '\0');
        if (unpack_into(contents, method, reader.rest())) return contents;
    }
    problem_ = fmt::format("{} is damaged", name);
    return "";
}

std::string_view ElfSections::get(std::string_view name, size_t nth) {
    if (nth >= count(name)) return {};
    Section& section = std::next(sections_.lower_bound(name), static_cast<ptrdiff_t>(nth))->second;
    if (section.packing == Packing::none) return section.stored;
    if (!section.unpacked) section.unpacked = unpack(name, section);
    return *section.unpacked;
}

}  // namespace strobo::symbols
