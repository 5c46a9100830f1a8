#pragma once
// Whether a text can be the one that a binary was compiled from.

#include <filesystem>
#include <string_view>
#include <vector>

#include "offline/symbols/source_marks.h"

namespace strobo::read {

/// What a binary's debug information says of one source file, by which that can be told from others of its name.
struct SourceEvidence {
    std::vector<std::pair<std::string, uint32_t>> definitions;  ///< Functions, and the lines where they are declared.
    symbols::SourceMarks marks;
};

/// `unknown` is for a text that fits, but in which no function could be looked for.
enum class Likeness : uint8_t { lines_differ, columns_differ, unknown, agrees };

/// `path` tells the language. A change that moves no token, as from one digit to another, can't be seen.
Likeness likeness_of(std::string_view text, const std::filesystem::path& path, const SourceEvidence& evidence);

bool has_md5(std::string_view text, std::string_view md5);

}  // namespace strobo::read
