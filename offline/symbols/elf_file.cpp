#include "offline/symbols/elf_file.h"

#include <dwarf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "offline/symbols/memory_image.h"

namespace strobo::symbols {
namespace {

namespace fs = std::filesystem;

int32_t int32_at(std::string_view bytes, size_t offset) {
    int32_t value = 0;
    std::memcpy(&value, bytes.data() + offset, sizeof value);
    return value;
}

}  // namespace

const DebugFile& ElfFile::debug_file() const {
    if (!debug_file_) debug_file_ = find_debug_file(elf_, origins_);
    return *debug_file_;
}

// libdw's own search ends at the servers of DEBUGINFOD_URLS, which would tell them what the user runs.
int ElfFile::open_debug_file(Dwfl_Module*, void** self, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                             char** found) {
    const DebugFile& file = static_cast<ElfFile*>(*self)->debug_file();
    const int descriptor = file.sections && !file.sections->is_cut_short() ? open_regular_file(file.path) : -1;
    if (descriptor >= 0) *found = strdup(file.path.c_str());
    return descriptor;
}

std::unique_ptr<ElfFile> ElfFile::open(const fs::path& path, std::vector<fs::path> origins) {
    return adopt(open_regular_file(path), std::move(origins));
}

std::unique_ptr<ElfFile> ElfFile::open_memory_image(const fs::path& path, std::vector<fs::path> origins) {
    std::error_code error;
    const uintmax_t size = fs::file_size(path, error);
    if (error) return nullptr;
    std::string image(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(image.data(), static_cast<std::streamsize>(size)) ||
        !restore_memory_image(image)) {
        return nullptr;
    }
    // libdwfl takes only descriptors.
    const int descriptor = memfd_create("restored", MFD_CLOEXEC);
    for (std::string_view rest = image; descriptor >= 0 && !rest.empty();) {
        const ssize_t written = write(descriptor, rest.data(), rest.size());
        if (written <= 0) {
            close(descriptor);
            return nullptr;
        }
        rest.remove_prefix(written);
    }
    auto file = adopt(descriptor, std::move(origins));
    if (file) file->memory_image_ = true;
    return file;
}

std::unique_ptr<ElfFile> ElfFile::adopt(int descriptor, std::vector<fs::path> origins) {
    static constexpr Dwfl_Callbacks kCallbacks{.find_debuginfo = open_debug_file};
    if (descriptor < 0) return nullptr;
    auto file = std::make_unique<ElfFile>();
    file->origins_ = std::move(origins);
    file->session_.reset(dwfl_begin(&kCallbacks));
    if (file->session_) file->module_ = dwfl_report_elf(file->session_.get(), "", "", descriptor, 0, true);
    if (file->module_ == nullptr) {
        close(descriptor);
        return nullptr;
    }
    dwfl_report_end(file->session_.get(), nullptr, nullptr);
    void** user_data = nullptr;
    dwfl_module_info(file->module_, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    *user_data = file.get();
    Dwarf_Addr bias = 0;
    file->elf_ = dwfl_module_getelf(file->module_, &bias);
    return file->elf_ != nullptr ? std::move(file) : nullptr;
}

std::string ElfFile::build_id() const { return build_id_of(elf_); }

int ElfFile::machine() const {
    GElf_Ehdr header;
    return gelf_getehdr(elf_, &header) != nullptr ? header.e_machine : EM_NONE;
}

std::optional<GElf_Phdr> ElfFile::segment(uint32_t type, std::optional<uint64_t> holding) const {
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf_, i, &header) != nullptr; ++i) {
        if (header.p_type == type && (!holding || *holding - header.p_vaddr < header.p_filesz)) return header;
    }
    return {};
}

std::string_view ElfFile::bytes_at(uint64_t address, size_t size) const {
    const auto load = segment(PT_LOAD, address);
    size_t file_size = 0;
    const char* image = elf_rawfile(elf_, &file_size);
    if (!load || image == nullptr) return {};
    const uint64_t within = address - load->p_vaddr;
    const uint64_t offset = load->p_offset + within;
    if (size > load->p_filesz - within || offset > file_size || size > file_size - offset) return {};
    return {image + offset, size};
}

std::vector<std::pair<uint64_t, std::string_view>> ElfFile::code() const {
    std::vector<std::pair<uint64_t, std::string_view>> segments;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf_, i, &header) != nullptr; ++i) {
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X) != 0)
            segments.emplace_back(header.p_vaddr, bytes_at(header.p_vaddr, header.p_filesz));
    }
    return segments;
}

bool ElfFile::in_one_section(uint64_t first, uint64_t second) const {
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_, section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr || (header.sh_flags & SHF_EXECINSTR) == 0) continue;
        if (first - header.sh_addr < header.sh_size) return second - header.sh_addr < header.sh_size;
    }
    return false;
}

std::optional<uint64_t> ElfFile::unwind_entry_start(uint64_t address) const {
    constexpr size_t kHeaderBytes = 12;
    constexpr size_t kPairBytes = 8;
    constexpr char kEveryLinkersEncoding[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                              DW_EH_PE_datarel | DW_EH_PE_sdata4, 0};
    const auto header = segment(PT_GNU_EH_FRAME);
    const std::string_view index = header ? bytes_at(header->p_vaddr, header->p_filesz) : "";
    if (index.size() < kHeaderBytes || !index.starts_with(kEveryLinkersEncoding)) return {};
    const auto start_of = [&](size_t i) { return header->p_vaddr + int32_at(index, kHeaderBytes + i * kPairBytes); };
    size_t low = 0;
    size_t high =
        std::min<size_t>(static_cast<uint32_t>(int32_at(index, 8)), (index.size() - kHeaderBytes) / kPairBytes);
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (start_of(middle) <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == 0) return {};
    const uint64_t start = start_of(low - 1);
    const uint64_t entry = header->p_vaddr + int32_at(index, kHeaderBytes + (low - 1) * kPairBytes + sizeof(int32_t));
    return unwind_entry_covers(entry, start, address) ? std::optional(start) : std::nullopt;
}

bool ElfFile::unwind_entry_covers(uint64_t entry, uint64_t start, uint64_t address) const {
    // After its length and its link, an entry nearly always has a relative start and a size, of four bytes each.
    constexpr size_t kStartAt = 8;
    if (const std::string_view range = bytes_at(entry + kStartAt, 2 * sizeof(int32_t)); !range.empty()) {
        const int32_t size = int32_at(range, sizeof(int32_t));
        if (entry + kStartAt + int32_at(range, 0) == start && size > 0) return address < start + size;
    }
    // libdw knows every encoding, but reads all entries of a file where gold has put the index after them.
    Dwarf_Addr bias = 0;
    Dwarf_CFI* entries = dwfl_module_eh_cfi(module_, &bias);
    Dwarf_Frame* frame = nullptr;
    if (entries == nullptr || dwarf_cfi_addrframe(entries, address - bias, &frame) != 0) return false;
    std::free(frame);
    return true;
}

}  // namespace strobo::symbols
