#pragma once

#include <elfutils/libdwfl.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "offline/symbols/debug_files.h"

namespace strobo::symbols {

/// An ELF file with its separate debug file, at the addresses that the file states. One thread at a time may use it.
class ElfFile {
public:
    /// Null unless `path` is a regular ELF file. `origins` are its paths when it ran, beside which debug files may lie.
    static std::unique_ptr<ElfFile> open(const std::filesystem::path& path,
                                         std::vector<std::filesystem::path> origins = {});
    /// The same for a file that the collector rebuilt from a library in memory.
    static std::unique_ptr<ElfFile> open_memory_image(const std::filesystem::path& path,
                                                      std::vector<std::filesystem::path> origins);

    /// In hex; empty if it has none.
    [[nodiscard]] std::string build_id() const;
    [[nodiscard]] Dwfl_Module* module() const { return module_; }
    [[nodiscard]] Elf* elf() const { return elf_; }
    [[nodiscard]] int machine() const;
    [[nodiscard]] bool is_memory_image() const { return memory_image_; }
    [[nodiscard]] const std::vector<std::filesystem::path>& origins() const { return origins_; }
    /// Looked for when it is first needed.
    [[nodiscard]] const DebugFile& debug_file() const;

    /// The file's bytes from `address` on, or nothing if no segment holds that many.
    [[nodiscard]] std::string_view bytes_at(uint64_t address, size_t size) const;
    /// The executable segments, by their addresses.
    [[nodiscard]] std::vector<std::pair<uint64_t, std::string_view>> code() const;
    [[nodiscard]] bool in_one_section(uint64_t first, uint64_t second) const;
    /// The start of the function whose .eh_frame entry covers `address`.
    [[nodiscard]] std::optional<uint64_t> unwind_entry_start(uint64_t address) const;

private:
    static std::unique_ptr<ElfFile> adopt(int descriptor, std::vector<std::filesystem::path> origins);
    static int open_debug_file(Dwfl_Module*, void** self, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                               char** found);
    [[nodiscard]] std::optional<GElf_Phdr> segment(uint32_t type, std::optional<uint64_t> holding = {}) const;
    /// Of the .eh_frame entry that lies at `entry`, and is for the function at `start`.
    [[nodiscard]] bool unwind_entry_covers(uint64_t entry, uint64_t start, uint64_t address) const;

    std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
    Dwfl_Module* module_ = nullptr;
    Elf* elf_ = nullptr;
    std::vector<std::filesystem::path> origins_;
    mutable std::optional<DebugFile> debug_file_;
    bool memory_image_ = false;
};

}  // namespace strobo::symbols
