#pragma once

#include <optional>

#include "offline/read/source/likeness.h"
#include "offline/symbols/build_paths.h"
#include "offline/symbols/identity.h"

namespace strobo::read {

struct FoundSource {
    std::string text;
    std::string caveat;  ///< As in profile::SourceFile.
};

/// The text of the file that was compiled into `binary`. Nothing if it is gone or has changed, or if that is in doubt.
std::optional<FoundSource> compiled_text(const symbols::BuildPath& path, const symbols::Identity& binary,
                                         const SourceEvidence& evidence);

}  // namespace strobo::read
