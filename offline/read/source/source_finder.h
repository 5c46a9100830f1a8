#pragma once

#include <optional>
#include "offline/symbols/build_paths.h"
#include "offline/symbols/identity.h"

namespace strobo::read {

/// What a binary's debug information says of one source file, by which that can be told from others of its name.
struct SourceEvidence {
    std::vector<std::pair<std::string, uint32_t>> definitions;  ///< Functions, and the lines where they are declared.
    uint32_t last_line = 0;                                     ///< The highest that code came from.
};

/// The text of the file that was compiled into `binary`. Nothing if it is gone or has changed, or if that is in doubt.
std::optional<std::string> compiled_text(const symbols::BuildPath& path, const symbols::Identity& binary,
                                         const SourceEvidence& evidence);

}  // namespace strobo::read
