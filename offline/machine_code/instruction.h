#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace strobo::machine_code {

/// Where control goes after an instruction.
enum class Flow : uint8_t {
    next,
    call,
    branch,  ///< To the target or to the next instruction.
    jump,
    indirect_jump,
    exit,  ///< A return.
    trap,
    unknown,  ///< The bytes don't decode.
};

struct Instruction {
    uint64_t address = 0;
    uint32_t size = 0;
    Flow flow = Flow::next;
    std::optional<uint64_t> target;  ///< Of a direct call, branch or jump.
    std::string text;                ///< As LLVM prints it, with single spaces.

    [[nodiscard]] uint64_t end() const { return address + size; }
    /// Without prefixes such as `rep`.
    [[nodiscard]] std::string_view mnemonic() const;
    [[nodiscard]] std::vector<std::string_view> operands() const;
};

/// Splits at the commas that are outside brackets, and trims.
std::vector<std::string_view> split_operands(std::string_view text);
/// The number that `text` starts with, after any "$", "#" or "*". 0 if there is none.
int64_t leading_number(std::string_view text);

/// `words` has a space between each two.
bool is_one_of(std::string_view text, std::string_view words);
bool starts_with_one_of(std::string_view text, std::string_view words);
inline bool has(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace strobo::machine_code
