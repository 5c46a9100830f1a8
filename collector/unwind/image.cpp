#include "collector/unwind/image.h"

#include <algorithm>
#include <cstring>

namespace strobo::collector {

std::span<const ElfW(Phdr)> Image::segments() const noexcept {
    const auto& header = *reinterpret_cast<const ElfW(Ehdr)*>(page_);
    const bool fits = header.e_phoff < sizeof page_ && header.e_phoff % alignof(ElfW(Phdr)) == 0 &&
                      header.e_phnum * sizeof(ElfW(Phdr)) <= sizeof page_ - header.e_phoff;
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || !fits) return {};
    return {reinterpret_cast<const ElfW(Phdr)*>(page_ + header.e_phoff), header.e_phnum};
}

bool Image::find(uintptr_t address) noexcept {
    const auto object = object_around(address);
    if (!object || !copy_if_readable(page_, object->header, sizeof page_)) return false;
    object_ = *object;
    extent_ = {};
    tables_ = {};
    unchanged_bytes_ = sizeof(ElfW(Ehdr)) + segments().size_bytes();
    uintptr_t unwind_header = 0;
    for (const auto& segment : segments()) {
        if (segment.p_type == PT_GNU_EH_FRAME) unwind_header = object_.bias + segment.p_vaddr;
    }
    for (const auto& segment : segments()) {
        if (segment.p_type != PT_LOAD) continue;
        const AddressRange range{object_.bias + segment.p_vaddr, object_.bias + segment.p_vaddr + segment.p_memsz};
        if ((segment.p_flags & PF_X) != 0) extent_ = {extent_.end == 0 ? range.start : extent_.start, range.end};
        if (range.holds(unwind_header)) tables_ = {unwind_header, {range.start & ~uintptr_t{7}, range.end}};
        if (segment.p_offset == 0 && segment.p_flags == PF_R) {
            unchanged_bytes_ = std::min<size_t>(segment.p_filesz, sizeof page_);
        }
    }
    build_id_size_ = note("GNU", NT_GNU_BUILD_ID, build_id_).size();
    return extent_.holds(address);
}

AddressRange Image::dynamic_section() const noexcept {
    for (const auto& segment : segments()) {
        const uintptr_t start = object_.bias + segment.p_vaddr;
        if (segment.p_type == PT_DYNAMIC) return {start, start + segment.p_memsz};
    }
    return {};
}

AddressRange Image::constants() const noexcept {
    for (const auto& segment : segments()) {
        const uintptr_t start = object_.bias + segment.p_vaddr;
        if (segment.p_type == PT_LOAD && segment.p_flags == PF_R && start >= extent_.end)
            return {start, start + segment.p_memsz};
    }
    return {};
}

std::string_view Image::note(std::string_view owner, uint32_t type, std::span<char> room) const noexcept {
    for (const auto& segment : segments()) {
        if (segment.p_type != PT_NOTE) continue;
        const auto aligned = [&](size_t size) { return segment.p_align == 8 ? (size + 7) & ~7UL : (size + 3) & ~3UL; };
        // Tools that edit a binary move its notes, so they need not be in the first page.
        alignas(8) char notes[1024];
        const size_t size = std::min<size_t>(segment.p_filesz, sizeof notes);
        if (!copy_if_readable(notes, object_.bias + segment.p_vaddr, size)) continue;
        for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
            const auto& header = *reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
            const char* name = notes + at + sizeof header;
            const size_t content = aligned(at + sizeof header + header.n_namesz);
            if (content + header.n_descsz > size) break;
            if (header.n_type == type && std::string_view(name, strnlen(name, header.n_namesz)) == owner &&
                header.n_descsz <= room.size()) {
                std::copy_n(notes + content, header.n_descsz, room.data());
                return {room.data(), header.n_descsz};
            }
            at = aligned(content + header.n_descsz);
        }
    }
    return {};
}

[[gnu::noinline]] bool is_go_code(uintptr_t address) noexcept {
    constexpr uint32_t kGoBuildId = 4;
    Image image;
    char room[256];
    return image.find(address) && !image.note("Go", kGoBuildId, room).empty();
}

}  // namespace strobo::collector
