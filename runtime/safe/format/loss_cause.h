#pragma once

#include <cerrno>
#include <string_view>

namespace strobo::format {

/// Stands where an errno would, for samples that found every table still waiting to be written.
constexpr int kWriterTooSlow = ETIMEDOUT;

/// An empty file beside HOST.blobs says that a process found no room even to tell of its loss.
struct LossMark {
    std::string_view suffix;
    int error;
};
constexpr LossMark kLossMarks[] = {{".disk-full", ENOSPC}, {".size-limit", EFBIG}};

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
            return "permission is denied";
        case EROFS:
            return "the file system is mounted read-only";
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
