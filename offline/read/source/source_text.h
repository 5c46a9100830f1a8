#pragma once

#include "offline/symbols/binary.h"

namespace strobo::read {

/// Reads the user's own source files into the profile, where they are still those that were compiled.
void add_source_text(profile::Profile& profile, symbols::Binaries& binaries, int64_t start_time);

/// The whole of a regular file, or nothing if it is larger than `limit` or can't be read.
std::optional<std::string> text_of_file(const std::filesystem::path& path, size_t limit);

}  // namespace strobo::read
