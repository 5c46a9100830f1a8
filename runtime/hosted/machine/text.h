#pragma once
// Taking apart the kernel's text files and the user's lists.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/safe/settings/words.h"

namespace strobo::machine {

using settings::trimmed;

std::string lower_case(std::string_view text);
/// The trimmed pieces between any of the separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
/// The whole text as a number. After "0x" it is hex, whatever the base.
std::optional<uint64_t> parse_number(std::string_view text, int base = 10);

}  // namespace strobo::machine
