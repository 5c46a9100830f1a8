#include "collector/system/log.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "collector/system/errand.h"

namespace strobo::collector {
namespace {

struct stat first_stderr;

}  // namespace

void remember_stderr() noexcept { raw_call(SYS_fstat, STDERR_FILENO, &first_stderr); }

void write_to_stderr(std::string_view line) noexcept {
    // In an errand, a SIGPIPE ends with the thread that caused it.
    run_errand([&] {
        struct stat now {};
        if (raw_call(SYS_fstat, STDERR_FILENO, &now) != 0) return;
        if (now.st_dev != first_stderr.st_dev || now.st_ino != first_stderr.st_ino) return;
        raw_call(SYS_write, STDERR_FILENO, line.data(), line.size());
    });
}

std::string_view error_text(int error) noexcept {
    switch (error) {
        case ENOSPC:
        case EDQUOT:
            return "the disk or its quota is full";
        case EFBIG:
            return "the file-size limit is reached";
        case ENOENT:
            return "the output directory is gone";
        case EACCES:
        case EPERM:
        case EROFS:
            return "permission is denied";
        case EMFILE:
        case ENFILE:
            return "no file can be opened";
        case ENOMEM:
            return "memory is exhausted";
        default:
            return "the file system failed";
    }
}

}  // namespace strobo::collector
