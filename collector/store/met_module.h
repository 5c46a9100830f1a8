#pragma once

#include <string_view>

#include "collector/system/clocks.h"
#include "collector/system/file.h"

namespace strobo::collector {

/// What a sample noted of a module, for the writer, which comes later and may find the module unloaded.
struct MetModule {
    uint32_t id;
    bool is_program, is_vdso, is_collector;
    uintptr_t header, bias;
    /// Of the bytes at its start that are the same in memory and in the file.
    uint64_t first_bytes_size, first_bytes_hash;
    std::string_view build_id;
    const char* name;       ///< The loader's, which may be relative or lead through links.
    const char* real_path;  ///< The kernel's; empty if it could not be had.

    [[nodiscard]] bool starts_with_its_bytes(std::string_view start) const noexcept {
        return start.size() >= first_bytes_size &&
               settings::hash_of({start.data(), first_bytes_size}) == first_bytes_hash;
    }
};

/// A module without a build id is known by these. Where its file is gone, its first bytes stand in for them.
inline struct stat size_and_time_of(const MetModule& module, const File& file) noexcept {
    if (file.error() == 0) return file.status();
    struct stat made_up {};
    made_up.st_size = static_cast<off_t>(module.first_bytes_size);
    made_up.st_mtim = timespec_of(static_cast<Nanoseconds>(module.first_bytes_hash >> 2));
    return made_up;
}

}  // namespace strobo::collector
