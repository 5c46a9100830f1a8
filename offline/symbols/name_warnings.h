#pragma once
// A run's warning about a binary's names starts with the binary's path and a space, and holds one of these phrases.
// Views find it by that, to give the true reason why a function or a line is missing.

#include <string_view>

namespace strobo::symbols {

constexpr std::string_view kShownAsOffsets = "are shown as offsets.";
constexpr std::string_view kUnreadableDebugInfo = "has debug information that can't be read";

}  // namespace strobo::symbols
