#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>

namespace strobo::symbols {

/// A module as the collector saw it.
struct Identity {
    std::string path;      ///< As the program opened it. It gives the module its name.
    std::string build_id;  ///< Hex. Without one, the size and the time identify the file.
    uint64_t size = 0;
    uint64_t mtime = 0;     ///< Nanoseconds since 1970.
    std::string real_path;  ///< The file that the kernel mapped, after links. Empty if unknown, or the same as `path`.

    [[nodiscard]] const std::string& mapped_path() const { return real_path.empty() ? path : real_path; }
};

inline uint64_t mtime_of(const struct stat& file) {
    return static_cast<uint64_t>(file.st_mtim.tv_sec) * 1'000'000'000 + file.st_mtim.tv_nsec;
}

}  // namespace strobo::symbols
