#include "collector/unwind/module_file.h"

#include <elf.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <string_view>

#include "collector/system/own_memory.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {
namespace {

/// Few modules have any, and none is ever removed.
constinit std::atomic<const FileTables*> first_file_tables{nullptr};

/// The number of bytes read, which is less than `size` only at the end or on an error.
size_t read_part(long descriptor, uint64_t offset, void* bytes, size_t size) noexcept {
    size_t done = 0;
    while (done < size) {
        const long more =
            raw_call(SYS_pread64, descriptor, static_cast<char*>(bytes) + done, size - done, offset + done);
        if (more <= 0 && more != -EINTR) break;
        done += std::max(more, 0L);
    }
    return done;
}

template <typename Value>
bool read_part(long descriptor, uint64_t offset, Value& value) noexcept {
    return read_part(descriptor, offset, &value, sizeof value) == sizeof value;
}

/// All zero where the file has none.
struct UnwindSections {
    Elf64_Shdr header, eh_frame, debug_frame;
};

/// Three reads, for all but files with thousands of sections.
UnwindSections find_unwind_sections(long descriptor) noexcept {
    Elf64_Ehdr file{};
    if (!read_part(descriptor, 0, file) || std::memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 ||
        file.e_shentsize != sizeof(Elf64_Shdr) || file.e_shstrndx >= file.e_shnum) {
        return {};
    }
    Elf64_Shdr batch[128];
    size_t batch_start = SIZE_MAX;
    const auto section_at = [&](size_t index) {
        if (const size_t start = index - index % std::size(batch); start != batch_start) {
            const size_t size = std::min(file.e_shnum - start, std::size(batch)) * sizeof *batch;
            if (read_part(descriptor, file.e_shoff + start * sizeof *batch, batch, size) != size) return Elf64_Shdr{};
            batch_start = start;
        }
        return batch[index - batch_start];
    };

    const Elf64_Shdr all_names = section_at(file.e_shstrndx);
    char names[4096];
    const size_t known = read_part(descriptor, all_names.sh_offset, names, std::min(all_names.sh_size, sizeof names));
    UnwindSections found{};
    for (size_t index = 0; index < file.e_shnum; ++index) {
        const Elf64_Shdr section = section_at(index);
        if (section.sh_type != SHT_PROGBITS && section.sh_type != SHT_X86_64_UNWIND) continue;
        char text[sizeof ".eh_frame_hdr"] = {};
        if (section.sh_name + sizeof text <= known || (known == all_names.sh_size && section.sh_name < known)) {
            std::copy_n(names + section.sh_name, std::min(sizeof text, known - section.sh_name), text);
        } else if ((section.sh_flags & (SHF_WRITE | SHF_EXECINSTR)) == 0) {
            read_part(descriptor, all_names.sh_offset + section.sh_name, text);
        }
        const std::string_view name(text, strnlen(text, sizeof text));
        if (name == ".eh_frame_hdr") found.header = section;
        if (name == ".eh_frame") found.eh_frame = section;
        if (name == ".debug_frame") found.debug_frame = section;
    }
    return found;
}

/// A copy and not a mapping: a sampled thread must not wait for the file, nor fault if it is cut short.
FrameSection copy_section(long descriptor, const Elf64_Shdr& section, FrameSection::Format format) noexcept {
    constexpr uint64_t kLargest = uint64_t{256} << 20;
    if (section.sh_size == 0 || section.sh_size > kLargest || (section.sh_flags & SHF_COMPRESSED) != 0) return {};
    // A section that is not loaded has no address. Any will do but the lowest, which stand for "none".
    const uintptr_t address = format == FrameSection::Format::eh_frame ? section.sh_addr : kSmallestPage;
    const size_t skipped = address % sizeof(uintptr_t);
    auto* pages = static_cast<uint8_t*>(map_pages(skipped + section.sh_size));
    if (pages == nullptr) return {};
    FrameSection copy{};
    copy.adopt({pages + skipped, read_part(descriptor, section.sh_offset, pages + skipped, section.sh_size)}, address,
               format);
    if (copy.is_empty()) unmap_pages(pages, skipped + section.sh_size);
    return copy;
}

}  // namespace

void read_module_file(uint32_t module_id, uintptr_t /*bias*/, long descriptor) noexcept {
    if (file_tables_of(module_id) != nullptr) return;
    const UnwindSections sections = find_unwind_sections(descriptor);
    EhFrameHeader header{};
    const bool has_table =
        sections.header.sh_size != 0 && read_part(descriptor, sections.header.sh_offset, header) && header.has_table();
    FileTables found{module_id};
    if (!has_table) found.eh_frame = copy_section(descriptor, sections.eh_frame, FrameSection::Format::eh_frame);
    found.debug_frame = copy_section(descriptor, sections.debug_frame, FrameSection::Format::debug_frame);
    if (found.eh_frame.is_empty() && found.debug_frame.is_empty()) return;

    auto* tables = static_cast<FileTables*>(map_pages(sizeof found));
    if (tables == nullptr) return;
    *tables = found;
    tables->next = first_file_tables.load();
    while (!first_file_tables.compare_exchange_weak(tables->next, tables)) continue;
}

const FileTables* file_tables_of(uint32_t module_id) noexcept {
    const FileTables* tables = first_file_tables.load(std::memory_order_acquire);
    while (tables != nullptr && tables->module_id != module_id) tables = tables->next;
    return tables;
}

}  // namespace strobo::collector
