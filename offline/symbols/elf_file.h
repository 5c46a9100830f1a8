#pragma once

#include <elfutils/libdwfl.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace strobo::symbols {

/// An ELF file with its separate debug file, at the addresses that the file states. One thread at a time may use it.
/// Debug files are looked for on this machine alone, never through debuginfod.
class ElfFile {
public:
    /// Null unless `path` is a regular ELF file. `origins` are its paths when it ran, beside which debug files may lie.
    static std::unique_ptr<ElfFile> open(const std::filesystem::path& path,
                                         std::vector<std::filesystem::path> origins = {});

    /// In hex; empty if it has none.
    [[nodiscard]] std::string build_id() const;
    [[nodiscard]] Dwfl_Module* module() const { return module_; }
    [[nodiscard]] Elf* elf() const { return elf_; }
    [[nodiscard]] int machine() const;

    /// The file's bytes from `address` on, or nothing if no segment holds that many.
    [[nodiscard]] std::string_view bytes_at(uint64_t address, size_t size) const;
    /// The start of the function whose .eh_frame entry covers `address`.
    [[nodiscard]] std::optional<uint64_t> unwind_entry_start(uint64_t address) const;

private:
    static int find_debug_file(Dwfl_Module*, void** self, const char*, Dwarf_Addr, const char*, const char* link,
                               GElf_Word crc, char** found);
    [[nodiscard]] std::optional<GElf_Phdr> segment(uint32_t type, std::optional<uint64_t> holding = {}) const;

    std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
    Dwfl_Module* module_ = nullptr;
    Elf* elf_ = nullptr;
    std::vector<std::filesystem::path> origins_;
    bool searched_ = false;
};

std::string to_hex(std::string_view bytes);

}  // namespace strobo::symbols
