#include "collector/system/file.h"

#include <sys/resource.h>

#include <cerrno>

#include "runtime/kernel/raw_call.h"

namespace strobo::collector {
namespace {

uint64_t file_size_limit() noexcept {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    raw_call(SYS_prlimit64, 0, RLIMIT_FSIZE, nullptr, &limit);
    return limit.rlim_cur;
}

}  // namespace

File::File(const char* path, int flags, mode_t mode) noexcept
    : descriptor_(raw_call(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, mode)) {}

File::~File() {
    if (descriptor_ >= 0) raw_call(SYS_close, descriptor_);
}

struct stat File::status() const noexcept {
    struct stat found {};
    raw_call(SYS_fstat, descriptor_, &found);
    return found;
}

struct stat status_of(const char* path) noexcept {
    struct stat found {};
    raw_call(SYS_newfstatat, AT_FDCWD, path, &found, 0);
    return found;
}

std::string_view File::read_at(uint64_t offset, std::span<char> buffer) const noexcept {
    const long count = raw_call(SYS_pread64, descriptor_, buffer.data(), buffer.size(), offset);
    return {buffer.data(), count < 0 ? 0 : static_cast<size_t>(count)};
}

int File::write_at(uint64_t offset, std::string_view bytes) const noexcept {
    if (descriptor_ < 0) return error();
    if (offset + bytes.size() > file_size_limit()) return EFBIG;
    const long count = raw_call(SYS_pwrite64, descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0) return static_cast<int>(-count);
    // The rest is not retried: in a shared file it could land after another thread's bytes.
    return static_cast<size_t>(count) == bytes.size() ? 0 : ENOSPC;
}

int File::reserve(size_t bytes) const noexcept {
    const auto size = static_cast<uint64_t>(status().st_size);
    if (size + bytes > file_size_limit()) return EFBIG;
    const long result = raw_call(SYS_fallocate, descriptor_, FALLOC_FL_KEEP_SIZE, size, bytes);
    return result == -ENOSPC || result == -EDQUOT ? static_cast<int>(-result) : 0;
}

int File::append(std::string_view bytes) const noexcept { return write_at(status().st_size, bytes); }

}  // namespace strobo::collector
