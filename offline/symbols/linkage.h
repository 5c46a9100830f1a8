#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "offline/symbols/symbol_table.h"

namespace strobo::symbols {

/// How a file's code reaches functions that the loader binds. It reads x86-64 and aarch64 code, on any host.
class Linkage {
public:
    Linkage(const ElfFile& file, const SymbolTable& symbols);

    /// For an address in a PLT: the symbol that its stub leads to, which is empty for the PLT's shared code.
    [[nodiscard]] std::optional<std::string_view> stub_at(uint64_t address) const;
    /// The symbol called by the instruction whose last byte is at `address`; empty if that is no call or jump through
    /// the GOT.
    [[nodiscard]] std::string_view callee_at(uint64_t address) const;
    /// Where that instruction leads if it is a direct call. On x86-64, the bytes of others can look like one.
    [[nodiscard]] std::optional<uint64_t> call_target_at(uint64_t address) const;
    struct Jump {
        uint64_t last_byte, target;
    };
    /// All that looks like a jump out of the function and into code. One through a pointer has the target 0, and one
    /// through the GOT has its slot.
    [[nodiscard]] std::vector<Jump> jumps_out_of(const Symbol& function) const;
    /// Where a function leads that is nothing but a jump.
    [[nodiscard]] std::optional<uint64_t> jump_target(const Symbol& function) const;

private:
    struct Plt {
        uint64_t start, size, entry_size;
    };

    /// A place in the GOT. Its symbol's name is not read until a sample needs it.
    struct Slot {
        uint64_t address;
        const char* symbol;
    };

    void add_relocations(Elf_Scn* section, const GElf_Shdr& header, const SymbolTable& symbols);
    [[nodiscard]] std::string_view symbol_in_slot(uint64_t slot) const;
    [[nodiscard]] std::string_view target_of_stub(uint64_t stub) const;
    [[nodiscard]] uint32_t word_at(uint64_t address) const;

    const ElfFile& file_;
    int machine_;
    std::vector<Plt> plts_;
    std::vector<Slot> slots_;  ///< By address.
};

}  // namespace strobo::symbols
