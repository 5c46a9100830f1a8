#include "collector/system/file.h"

#include <cerrno>

#include "collector/system/limits.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {

File::File(const FileAccess& /*access*/, const char* path, int flags, mode_t mode) noexcept
    : descriptor_(raw_call(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, mode)) {}

File::~File() {
    if (descriptor_ >= 0) raw_call(SYS_close, descriptor_);
}

struct stat File::status() const noexcept {
    struct stat found {};
    raw_call(SYS_fstat, descriptor_, &found);
    return found;
}

struct stat status_of(const FileAccess& /*access*/, const char* path) noexcept {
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
    if (offset + bytes.size() > soft_limit(RLIMIT_FSIZE)) return EFBIG;
    const long count = raw_call(SYS_pwrite64, descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0) return static_cast<int>(-count);
    return static_cast<size_t>(count) == bytes.size() ? 0 : ENOSPC;
}

}  // namespace strobo::collector
