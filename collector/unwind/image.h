#pragma once

#include <span>
#include <string_view>

#include "collector/unwind/loader.h"
#include "collector/unwind/rule.h"

namespace strobo::collector {

/// A copy of the start of a loaded ELF file, and what its headers say. Signal-safe; it needs a stack of ours.
class Image {
public:
    /// False if no loaded file has code at `address`.
    [[nodiscard]] bool find(uintptr_t address) noexcept;

    [[nodiscard]] const LoadedObject& object() const noexcept { return object_; }
    /// From its first executable segment to its last. The gaps between other segments can hold foreign mappings.
    [[nodiscard]] AddressRange extent() const noexcept { return extent_; }
    [[nodiscard]] const UnwindTables& tables() const noexcept { return tables_; }
    /// Empty if it has none.
    [[nodiscard]] AddressRange dynamic_section() const noexcept;
    /// The read-only segment that follows the code. Empty if it has none.
    [[nodiscard]] AddressRange constants() const noexcept;
    /// These bytes are the same as in the file.
    [[nodiscard]] std::string_view first_bytes() const noexcept { return {page_, unchanged_bytes_}; }
    /// The content of a note; empty if there is none.
    [[nodiscard]] std::string_view note(std::string_view owner, uint32_t type, std::span<char> room) const noexcept;
    [[nodiscard]] std::string_view build_id() const noexcept { return {build_id_, build_id_size_}; }

private:
    [[nodiscard]] std::span<const ElfW(Phdr)> segments() const noexcept;

    LoadedObject object_;
    AddressRange extent_;
    UnwindTables tables_;
    size_t unchanged_bytes_;
    size_t build_id_size_;
    char build_id_[64];
    alignas(8) char page_[kSmallestPage];
};

/// Whether the file that has code at `address` holds Go's runtime. Signal-safe; it takes 6 KiB of stack.
bool is_go_code(uintptr_t address) noexcept;

}  // namespace strobo::collector
