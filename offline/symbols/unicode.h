#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace strobo::symbols {

/// Nothing if a number is no character's, or is a control character's.
std::optional<std::string> utf8_of(std::span<const uint32_t> points);

/// Decodes Punycode (RFC 3492) to UTF-8. `plain` and `coded` are the parts before and after its delimiter.
std::optional<std::string> from_punycode(std::string_view plain, std::string_view coded);

}  // namespace strobo::symbols
