#include "offline/machine_code/instruction.h"

#include <algorithm>
#include <charconv>

namespace strobo::machine_code {
namespace {

/// Removes the first word from `text`.
std::string_view take_word(std::string_view& text) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    return word;
}

/// Leaves the operands in `text`.
std::string_view take_mnemonic(std::string_view& text) {
    const auto is_prefix = [](std::string_view word) {
        return word.starts_with("rep") || word.starts_with('{') || word == "lock" || word == "notrack" ||
               word == "addr32" || word == "data16";
    };
    std::string_view word = take_word(text);
    while (!text.empty() && is_prefix(word)) word = take_word(text);
    return word;
}

}  // namespace

std::string_view Instruction::mnemonic() const {
    std::string_view rest = text;
    return take_mnemonic(rest);
}

std::vector<std::string_view> Instruction::operands() const {
    std::string_view rest = text;
    take_mnemonic(rest);
    return split_operands(rest);
}

std::vector<std::string_view> split_operands(std::string_view text) {
    std::vector<std::string_view> operands;
    int depth = 0;
    for (size_t start = 0, at = 0; at <= text.size() && !text.empty(); ++at) {
        const char character = at < text.size() ? text[at] : ',';
        if (character == '(' || character == '[' || character == '{') ++depth;
        if (character == ')' || character == ']' || character == '}') --depth;
        if (character != ',' || depth > 0) continue;
        std::string_view operand = text.substr(start, at - start);
        while (operand.starts_with(' ')) operand.remove_prefix(1);
        while (operand.ends_with(' ')) operand.remove_suffix(1);
        operands.push_back(operand);
        start = at + 1;
    }
    return operands;
}

int64_t leading_number(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of("$#*"), text.size()));
    const bool negative = text.starts_with('-');
    if (negative) text.remove_prefix(1);
    const bool hex = text.starts_with("0x");
    if (hex) text.remove_prefix(2);
    uint64_t number = 0;
    std::from_chars(text.begin(), text.end(), number, hex ? 16 : 10);
    return static_cast<int64_t>(negative ? 0 - number : number);
}

bool is_one_of(std::string_view text, std::string_view words) {
    while (!words.empty()) {
        if (take_word(words) == text) return true;
    }
    return false;
}

bool starts_with_one_of(std::string_view text, std::string_view words) {
    while (!words.empty()) {
        if (text.starts_with(take_word(words))) return true;
    }
    return false;
}

}  // namespace strobo::machine_code
