#pragma once
// The profile keeps the user's own binaries, so that a rebuild does not take its names away. Whichever process meets
// a binary first pays for it. All of it is signal-safe, in an errand.

#include <optional>

#include "collector/system/clocks.h"
#include "collector/system/text.h"
#include "collector/unwind/image.h"

namespace strobo::collector {

struct LoadedFile {
    uint64_t size;
    Nanoseconds modified;
    const char* source;  ///< A path that leads to it now.
};

/// Empty if the file at `path` is no longer the one that was loaded.
std::optional<LoadedFile> find_loaded_file(const Image& image, const Path& path) noexcept;

/// Does nothing for a file of the system's.
void keep_binary(const Image& image, const Path& path, const LoadedFile& file) noexcept;
void keep_vdso(const Image& image) noexcept;

}  // namespace strobo::collector
