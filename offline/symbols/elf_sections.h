#pragma once

#include <gelf.h>

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace strobo::symbols {

/// The sections of an ELF file, unpacked on demand. libelf can't unpack zstd before version 0.189.
class ElfSections {
public:
    /// Null unless `path` is a regular ELF file that can be read. It holds no descriptor.
    static std::unique_ptr<ElfSections> open(const std::filesystem::path& path);
    /// `elf` stays its owner's, and must outlast this.
    explicit ElfSections(Elf* elf);

    [[nodiscard]] Elf* elf() const { return elf_; }
    /// `name` is ".debug_info" for ".zdebug_info" too.
    [[nodiscard]] size_t count(std::string_view name) const { return sections_.count(name); }
    [[nodiscard]] bool has_compressed() const { return has_compressed_; }
    /// Whether the file ends before its section table does.
    [[nodiscard]] bool is_cut_short() const;
    /// The contents, which last as long as this does. Empty if there is no such section, or if it can't be unpacked.
    std::string_view get(std::string_view name, size_t nth = 0);
    /// Why a section could not be unpacked; else empty.
    [[nodiscard]] const std::string& problem() const { return problem_; }

private:
    enum class Packing : uint8_t { none, standard, old_gnu };
    struct Section {
        std::string_view stored;
        Packing packing;
        std::optional<std::string> unpacked;
    };

    std::string unpack(std::string_view name, const Section& section);

    std::unique_ptr<Elf, decltype(&elf_end)> owned_{nullptr, elf_end};
    Elf* elf_;
    std::multimap<std::string, Section, std::less<>> sections_;
    bool has_compressed_ = false;
    std::string problem_;
};

/// A descriptor for reading, or -1. Opening a device or a pipe could block, or do something.
int open_regular_file(const std::filesystem::path& path);

}  // namespace strobo::symbols
