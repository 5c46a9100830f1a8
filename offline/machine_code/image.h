#pragma once

#include <unordered_map>

#include "offline/machine_code/decoder.h"
#include "offline/symbols/binary.h"

namespace strobo::machine_code {

struct Extent {
    uint64_t start = 0, end = 0;
    [[nodiscard]] bool holds(uint64_t address) const { return start <= address && address < end; }
};

/// A function's instructions, with those of the cold parts that jump back into it.
struct Body {
    std::vector<Extent> parts;      ///< The first has the entry.
    std::vector<Instruction> code;  ///< By address.
    std::string problem;            ///< Why there is no code.

    /// Of the instruction that starts there.
    [[nodiscard]] std::optional<size_t> index_of(uint64_t address) const;
    [[nodiscard]] bool holds(uint64_t address) const;
};

profile::Architecture architecture_of(const symbols::ElfFile& file);

/// The code of one binary. One thread at a time may use it.
class Image {
public:
    explicit Image(const symbols::Binary::Insides& binary);

    const symbols::Binary::Insides& binary;
    const profile::Architecture architecture;

    /// Of the symbol, or else of the unwind entry, that covers the address.
    [[nodiscard]] std::optional<Extent> extent_at(uint64_t address) const;
    [[nodiscard]] Body body_at(Extent extent);
    /// The symbol that a call or a jump leads to. Empty if that is not known.
    [[nodiscard]] std::string_view callee_of(const Instruction& call) const;
    /// Where a call or a jump leads, if that is in this binary.
    std::optional<uint64_t> entry_of(const Instruction& call);
    /// True only if the callee's name or its code shows it.
    bool never_returns(const Instruction& call);

private:
    const Decoder& decoder();
    [[nodiscard]] std::vector<Instruction> decoded(Extent extent);
    [[nodiscard]] bool may_be_part(uint64_t target) const;
    [[nodiscard]] bool is_named_cold(uint64_t address) const;
    bool has_way_out(uint64_t entry);

    std::optional<Decoder> decoder_;
    std::unordered_map<uint64_t, bool> ways_out_;
    std::unordered_map<std::string_view, uint64_t> exported_;  ///< Listed when first needed.
};

}  // namespace strobo::machine_code
