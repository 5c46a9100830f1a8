#include "offline/symbols/jit_map.h"

#include <algorithm>
#include <charconv>

namespace strobo::symbols {
namespace {

constexpr std::string_view kBlanks = " \t\r";

std::string_view without_leading_blanks(std::string_view text) {
    return text.substr(std::min(text.size(), text.find_first_not_of(kBlanks)));
}

bool take_hex(std::string_view& line, uint64_t& value) {
    line = without_leading_blanks(line);
    if (line.starts_with("0x") || line.starts_with("0X")) line.remove_prefix(2);
    const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), value, 16);
    line.remove_prefix(end - line.data());
    return error == std::errc() && line.find_first_of(kBlanks) == 0;
}

}  // namespace

JitMap::JitMap(std::string_view text) {
    // A last line without its newline may be half written.
    for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
        std::string_view line = text.substr(0, end);
        uint64_t start = 0;
        uint64_t size = 0;
        if (!take_hex(line, start) || !take_hex(line, size)) continue;
        const std::string_view name = without_leading_blanks(line.substr(0, line.find_last_not_of(kBlanks) + 1));
        if (!name.empty()) code_.push_back({start, start + size, name, 0});
    }
    std::ranges::sort(code_, {}, &Code::start);
    uint64_t reach = 0;
    for (Code& code : code_) code.reach = reach = std::max(reach, code.end);
}

std::string_view JitMap::name_at(uint64_t address) const {
    std::string_view name;
    for (auto next = std::ranges::upper_bound(code_, address, {}, &Code::start);
         next != code_.begin() && (--next)->reach > address;) {
        if (address >= next->end) continue;
        if (!name.empty() && name != next->name) return "[reused JIT code]";
        name = next->name;
    }
    return name.empty() ? kAnonymous : name;
}

}  // namespace strobo::symbols
