#include "collector/unwind/libunwind/embedded.h"

#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "collector/system/memory.h"
#include "runtime/safe/kernel/raw_call.h"

#if defined(__x86_64__)
#define STROBO_LARGEST_PAGE "4096"
#else
#define STROBO_LARGEST_PAGE "65536"
#endif

// The file twice: as it is, and among our code, with room for its data. Code that is already in place needs no new
// executable mapping, which a hardened system would refuse.
asm(R"(
    .pushsection .rodata
    .balign 8
    .globl strobo_libunwind_file, strobo_libunwind_image, strobo_libunwind_image_end
    .hidden strobo_libunwind_file, strobo_libunwind_image, strobo_libunwind_image_end
strobo_libunwind_file:
    .incbin ")" STROBO_LIBUNWIND_FILE R"("
    .popsection
    .pushsection strobo_libunwind, "ax"
    .balign )" STROBO_LARGEST_PAGE R"(
strobo_libunwind_image:
    .incbin ")" STROBO_LIBUNWIND_FILE R"("
    .skip 384 * 1024, 0
    .balign )" STROBO_LARGEST_PAGE R"(, 0
strobo_libunwind_image_end:
    .popsection
)");

extern "C" {
[[gnu::visibility("hidden")]] extern const char strobo_libunwind_file[];
[[gnu::visibility("hidden")]] extern char strobo_libunwind_image[], strobo_libunwind_image_end[];
}

namespace strobo::collector {
namespace {

template <typename Item>
std::span<const Item> items_in_file(uint64_t offset, size_t count) noexcept {
    return {pointer_to<const Item>(address_of(strobo_libunwind_file) + offset), count};
}

const ElfW(Ehdr) & libunwind_header() noexcept { return items_in_file<ElfW(Ehdr)>(0, 1).front(); }

std::span<const ElfW(Shdr)> libunwind_sections() noexcept {
    return items_in_file<ElfW(Shdr)>(libunwind_header().e_shoff, libunwind_header().e_shnum);
}

template <typename Item>
std::span<const Item> items_of(const ElfW(Shdr) & section) noexcept {
    return items_in_file<Item>(section.sh_offset, section.sh_size / sizeof(Item));
}

struct DynamicSymbols {
    std::span<const ElfW(Sym)> all;
    const char* names = nullptr;

    DynamicSymbols() noexcept {
        for (const auto& section : libunwind_sections()) {
            if (section.sh_type != SHT_DYNSYM) continue;
            all = items_of<ElfW(Sym)>(section);
            names = items_of<char>(libunwind_sections()[section.sh_link]).data();
        }
    }
};

bool place_segment(const ElfW(Phdr) & segment) noexcept {
    const uintptr_t start = address_of(strobo_libunwind_image) + segment.p_vaddr;
    const uintptr_t end = start + segment.p_memsz;
    if (end > address_of(strobo_libunwind_image_end)) return false;
    if ((segment.p_flags & PF_W) == 0) return segment.p_offset == segment.p_vaddr;
    const uintptr_t page = start & ~(page_bytes - 1);
    if (raw_call(SYS_mprotect, page, end - page, PROT_READ | PROT_WRITE) != 0) return false;
    std::memcpy(pointer_to<void>(start), items_in_file<char>(segment.p_offset, 0).data(), segment.p_filesz);
    std::memset(pointer_to<void>(start + segment.p_filesz), 0, segment.p_memsz - segment.p_filesz);
    return true;
}

/// Each kind that libunwind's remote half uses stores an address: its own or a symbol's, plus an addend.
void apply(const ElfW(Rela) & relocation, const DynamicSymbols& symbols) noexcept {
    const uintptr_t base = address_of(strobo_libunwind_image);
    const ElfW(Sym)& symbol = symbols.all[ELF64_R_SYM(relocation.r_info)];
    const bool is_imported = symbol.st_shndx == SHN_UNDEF && symbol.st_name != 0;
    const uintptr_t target = is_imported ? libc_stand_in(symbols.names + symbol.st_name) : base + symbol.st_value;
    if (relocation.r_offset != 0) *pointer_to<uintptr_t>(base + relocation.r_offset) = target + relocation.r_addend;
}

/// An even word is an offset to relocate. An odd one has a bit for each of the next 63 words.
void apply_packed(std::span<const uint64_t> words) noexcept {
    const uintptr_t base = address_of(strobo_libunwind_image);
    uintptr_t next = 0;
    for (const uint64_t word : words) {
        const bool is_offset = word % 2 == 0;
        if (is_offset) next = base + word;
        const uint64_t chosen = is_offset ? 1 : word >> 1;
        for (int bit = 0; bit < (is_offset ? 1 : 63); ++bit, next += sizeof next) {
            if ((chosen >> bit & 1) != 0) *pointer_to<uintptr_t>(next) += base;
        }
    }
}

}  // namespace

bool relocate_libunwind() noexcept {
    for (const auto& segment : items_in_file<ElfW(Phdr)>(libunwind_header().e_phoff, libunwind_header().e_phnum)) {
        if (segment.p_type == PT_LOAD && !place_segment(segment)) return false;
    }
    constexpr uint32_t kPackedRelocations = 19;  // SHT_RELR
    const DynamicSymbols symbols;
    for (const auto& section : libunwind_sections()) {
        if (section.sh_type == kPackedRelocations) apply_packed(items_of<uint64_t>(section));
        if (section.sh_type != SHT_RELA) continue;
        for (const auto& relocation : items_of<ElfW(Rela)>(section)) apply(relocation, symbols);
    }
    return true;
}

uintptr_t libunwind_symbol(std::string_view name) noexcept {
    const DynamicSymbols symbols;
    const auto found = std::ranges::find_if(symbols.all, [&](const ElfW(Sym) & symbol) {
        return symbol.st_shndx != SHN_UNDEF && name == symbols.names + symbol.st_name;
    });
    return found == symbols.all.end() ? 0 : address_of(strobo_libunwind_image) + found->st_value;
}

}  // namespace strobo::collector
