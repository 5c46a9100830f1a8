#include "offline/symbols/elf_file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

namespace strobo::symbols {
namespace {

namespace fs = std::filesystem;

/// Opening a device or a pipe could block, or do something.
int open_regular_file(const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) ? ::open(path.c_str(), O_RDONLY | O_CLOEXEC) : -1;
}

std::string build_id_of(Elf* elf) {
    const void* bytes = nullptr;
    const ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    return size > 0 ? to_hex({static_cast<const char*>(bytes), static_cast<size_t>(size)}) : "";
}

bool is_debug_file_of(int descriptor, const std::string& build_id, GElf_Word crc) {
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr), elf_end);
    if (!elf) return false;
    if (!build_id.empty()) return build_id_of(elf.get()) == build_id;
    size_t size = 0;
    const char* bytes = elf_rawfile(elf.get(), &size);
    return bytes != nullptr && crc32_z(0, reinterpret_cast<const Bytef*>(bytes), size) == crc;
}

std::vector<fs::path> debug_file_places(const std::vector<fs::path>& origins, const std::string& build_id,
                                        const char* link) {
    const fs::path system = "/usr/lib/debug";
    std::vector<fs::path> places;
    if (build_id.size() > 2) {
        places.push_back(system / ".build-id" / build_id.substr(0, 2) / (build_id.substr(2) + ".debug"));
    }
    if (link == nullptr && build_id.empty()) return places;
    for (const fs::path& origin : origins) {
        const fs::path folder = origin.parent_path();
        const std::string name = link != nullptr ? link : origin.filename().string() + ".debug";
        places.insert(places.end(), {folder / name, folder / ".debug" / name, system / folder.relative_path() / name});
    }
    return places;
}

int32_t int32_at(std::string_view bytes, size_t offset) {
    int32_t value = 0;
    std::memcpy(&value, bytes.data() + offset, sizeof value);
    return value;
}

}  // namespace

std::string to_hex(std::string_view bytes) {
    std::string hex;
    for (const char byte : bytes) hex += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    return hex;
}

// libdw's own search ends at the servers of DEBUGINFOD_URLS, which would tell them what the user runs.
int ElfFile::find_debug_file(Dwfl_Module*, void** self, const char*, Dwarf_Addr, const char*, const char* link,
                             GElf_Word crc, char** found) {
    auto& file = *static_cast<ElfFile*>(*self);
    // A second call asks for the file that dwz shares among packages, which libdw finds locally by itself.
    if (std::exchange(file.searched_, true)) return -1;
    const std::string build_id = file.build_id();
    for (const fs::path& place : debug_file_places(file.origins_, build_id, link)) {
        const int descriptor = open_regular_file(place);
        if (descriptor < 0) continue;
        if (is_debug_file_of(descriptor, build_id, crc)) {
            *found = strdup(place.c_str());
            return descriptor;
        }
        close(descriptor);
    }
    return -1;
}

std::unique_ptr<ElfFile> ElfFile::open(const fs::path& path, std::vector<fs::path> origins) {
    static constexpr Dwfl_Callbacks kCallbacks{.find_debuginfo = find_debug_file};
    auto file = std::make_unique<ElfFile>();
    file->origins_ = std::move(origins);
    file->session_.reset(dwfl_begin(&kCallbacks));
    const int descriptor = file->session_ ? open_regular_file(path) : -1;
    if (descriptor < 0) return nullptr;
    file->module_ = dwfl_report_elf(file->session_.get(), "", path.c_str(), descriptor, 0, true);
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

std::optional<uint64_t> ElfFile::unwind_entry_start(uint64_t address) const {
    // libdw says whether an entry covers the address, but not where the entry starts. The sorted index does.
    Dwarf_Addr bias = 0;
    Dwarf_CFI* entries = dwfl_module_eh_cfi(module_, &bias);
    Dwarf_Frame* frame = nullptr;
    if (entries == nullptr || dwarf_cfi_addrframe(entries, address - bias, &frame) != 0) return {};
    std::free(frame);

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
    return low == 0 ? std::nullopt : std::optional(start_of(low - 1));
}

}  // namespace strobo::symbols
