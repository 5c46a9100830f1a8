#pragma once

#include <istream>

#include "offline/read/load.h"

namespace strobo::read {

/// Reads only the chunks of an archive that `options` call for, and reduces them as a directory's files would be.
/// Throws as archive::ArchiveReader does.
profile::Profile unpack_reduced(std::istream& file, const std::filesystem::path& name, const Options& options);

}  // namespace strobo::read
