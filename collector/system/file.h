#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <span>
#include <string_view>

#include "collector/system/contexts.h"
#include "collector/system/text.h"

namespace strobo::collector {

/// An open file, through raw system calls. Signal-safe.
class File {
public:
    File(const FileAccess& access, const char* path, int flags, mode_t mode = 0666) noexcept;
    /// Takes over what an open call returned: a descriptor or -errno.
    File(const FileAccess& /*access*/, long opened) noexcept : descriptor_(opened) {}
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    /// 0, or why it did not open.
    [[nodiscard]] int error() const noexcept { return descriptor_ < 0 ? static_cast<int>(-descriptor_) : 0; }
    [[nodiscard]] long descriptor() const noexcept { return descriptor_; }
    /// All zero if it did not open.
    [[nodiscard]] struct stat status() const noexcept;

    /// Empty at the end, and on an error.
    [[nodiscard]] std::string_view read_at(uint64_t offset, std::span<char> buffer) const noexcept;
    /// Returns 0 or an errno. It refuses to pass the file-size limit, since that raises SIGXFSZ.
    [[nodiscard]] int write_at(uint64_t offset, std::string_view bytes) const noexcept;

    /// Calls `visit` with each line until it returns true.
    template <typename Visit>
    void find_line(Visit visit) const noexcept {
        char buffer[2 * PATH_MAX];
        for (uint64_t offset = 0;;) {
            std::string_view text = read_at(offset, buffer);
            const size_t whole_lines = text.rfind('\n') + 1;
            if (whole_lines == 0) return;
            offset += whole_lines;
            for (text = {buffer, whole_lines}; !text.empty();) {
                if (visit(take_field(text, '\n'))) return;
            }
        }
    }

private:
    long descriptor_;
};

/// All zero if there is no such file.
struct stat status_of(const FileAccess& access, const char* path) noexcept;

}  // namespace strobo::collector
