#pragma once

#include <cerrno>
#include <string_view>

namespace strobo::format {

/// Stands where an errno would, for samples that found every table still waiting to be written.
constexpr int kWriterTooSlow = ETIMEDOUT;

/// Why part of a profile could not be written, given the errno. Signal-safe.
constexpr std::string_view loss_cause(int error) noexcept {
    switch (error) {
        case ENOSPC:
        case EDQUOT:
            return "the disk or its quota is full";
        case EFBIG:
            return "the file-size limit is reached";
        case ENOENT:
            return "the output directory is gone";
        case EXDEV:
            return "the program has changed its root directory";
        case EACCES:
        case EPERM:
        case EROFS:
            return "permission is denied";
        case EMFILE:
        case ENFILE:
            return "the descriptor limit lets no file be opened";
        case ENOMEM:
            return "memory is exhausted";
        case kWriterTooSlow:
            return "the file system did not keep up";
        default:
            return "the file system failed";
    }
}

}  // namespace strobo::format
