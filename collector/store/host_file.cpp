#include "collector/store/host_file.h"

#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <cerrno>

#include "collector/system/confinement.h"
#include "collector/system/fallbacks.h"
#include "collector/system/limits.h"
#include "collector/system/log.h"
#include "runtime/safe/format/loss_cause.h"
#include "runtime/safe/format/schema.h"

namespace strobo::collector {
namespace {

struct HostFilePlace {
    bool is_local;
    dev_t device;  ///< Of the pinned descriptor.
    ino_t inode;
    size_t output_length;
    char stem[PATH_MAX];
} host_file;

/// Local file systems that overwrite blocks in place. On others, a store to a mapped page can stall for long, or
/// raise SIGBUS when the disk is full. Btrfs does so on request.
bool can_hold_live_tables(const File& file) noexcept {
    struct statfs system {};
    if (fallbacks.tables || raw_call(SYS_fstatfs, file.descriptor(), &system) != 0) return false;
    constexpr unsigned kXfs = 0x58465342;
    constexpr unsigned kTrusted[] = {
        EXT4_SUPER_MAGIC, kXfs, TMPFS_MAGIC, RAMFS_MAGIC, OVERLAYFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, BTRFS_SUPER_MAGIC};
    return std::ranges::count(kTrusted, static_cast<unsigned>(system.f_type)) > 0;
}

long open_for_appending() noexcept {
    return settings::open_host_file(host_file.stem, format::kBlobsSuffix, O_WRONLY | O_APPEND);
}

/// Sees to it that `needed` more bytes have blocks, so that no write is cut short. It keeps some more in reserve, which
/// carry the host's processes through a time when the disk is full. Returns 0 or an errno.
int reserve_blocks(long descriptor, const struct stat& status, off_t needed) noexcept {
    constexpr off_t kReserve = off_t{32} * 1024;
    const off_t held = status.st_blocks * S_BLKSIZE - status.st_size;
    const auto allocate = [&](off_t size) {
        return raw_call(SYS_fallocate, descriptor, FALLOC_FL_KEEP_SIZE, status.st_size, size);
    };
    // A full XFS refuses even blocks that the file already has.
    if (held >= needed + kReserve * 3 / 4 || allocate(needed + kReserve) == 0 || held >= needed) return 0;
    const long result = allocate(needed);
    return result == -ENOSPC || result == -EDQUOT ? static_cast<int>(-result) : 0;
}

}  // namespace

int find_host_file(const FileAccess& access, const settings::RunFolder& run) noexcept {
    settings::host_file_stem(run, host_file.stem);
    host_file.output_length = folder_of(run.path).size();
    // A host that does not share the directory gets one of its own.
    const File file(access, settings::open_host_file(host_file.stem, format::kBlobsSuffix, O_WRONLY | O_APPEND, true));
    host_file.is_local = can_hold_live_tables(file);
    debug("writing to ", host_file.stem, format::kBlobsSuffix);
    return file.error();
}

std::string_view output_folder() noexcept { return {host_file.stem, host_file.output_length}; }
std::string_view host_file_stem() noexcept { return host_file.stem; }
bool host_file_is_local() noexcept { return host_file.is_local; }

HostFile::HostFile(const FileAccess& access) noexcept
    : file_(access, pin_is_intact() ? -EALREADY : open_for_appending()),
      descriptor_(file_.error() == EALREADY ? pinned_descriptor.load() : file_.descriptor()) {}

int HostFile::append(std::string_view bytes, size_t spare_room) const noexcept {
    if (descriptor_ < 0) return descriptor_ == -ENOENT && root_has_changed ? EXDEV : static_cast<int>(-descriptor_);
    // Passing the limit would raise SIGXFSZ. On a network file system, each question costs a round trip.
    const rlim_t limit = soft_limit(RLIMIT_FSIZE);
    if (struct stat status{};
        (host_file.is_local || limit != RLIM_INFINITY) && raw_call(SYS_fstat, descriptor_, &status) == 0) {
        const size_t needed = bytes.size() + spare_room;
        if (status.st_size + needed > limit) return EFBIG;
        const int error = host_file.is_local ? reserve_blocks(descriptor_, status, static_cast<off_t>(needed)) : 0;
        if (error != 0) return error;
    }
    const long count = raw_call(SYS_write, descriptor_, bytes.data(), bytes.size());
    if (count < 0) return static_cast<int>(-count);
    // The rest is not retried: it could land after another process's bytes.
    return static_cast<size_t>(count) == bytes.size() ? 0 : ENOSPC;
}

void leave_loss_mark(const FileAccess& access, int error) noexcept {
    for (const format::LossMark& mark : format::kLossMarks) {
        if (mark.error != (error == EDQUOT ? ENOSPC : error)) continue;
        const File file(access, settings::open_host_file(host_file.stem, mark.suffix, O_WRONLY));
    }
}

bool is_first_to_tell(const FileAccess& access) noexcept {
    return host_file.stem[0] == '\0' ||
           File(access, settings::open_host_file(host_file.stem, format::kToldSuffix, O_WRONLY | O_EXCL)).error() !=
               EEXIST;
}

bool pin_is_intact() noexcept {
    struct stat status {};
    return pinned_descriptor >= 0 && !is_confined && raw_call(SYS_fstat, pinned_descriptor.load(), &status) == 0 &&
           status.st_dev == host_file.device && status.st_ino == host_file.inode;
}

void pin_host_file(const FileAccess& access, long lowest) noexcept {
    if (pin_is_intact()) return;
    pinned_descriptor = -1;
    const File file(access, open_for_appending());
    // Higher numbers would only make the table larger, and with it every fork slower.
    constexpr rlim_t kHighEnough = 1024;
    const auto high = static_cast<long>(std::min(soft_limit(RLIMIT_NOFILE), kHighEnough)) - 1;
    const long pinned = raw_call(SYS_fcntl, file.descriptor(), F_DUPFD_CLOEXEC, std::max(high, lowest));
    if (pinned < 0) return;
    const struct stat status = file.status();
    host_file.device = status.st_dev;
    host_file.inode = status.st_ino;
    pinned_descriptor = static_cast<int>(pinned);
}

void unpin_if_reachable(const FileAccess& access) noexcept {
    if (!pin_is_intact()) return;
    const File file(access, Path(host_file.stem, format::kBlobsSuffix).c_str(), O_WRONLY | O_APPEND);
    const struct stat status = file.status();
    if (status.st_dev == host_file.device && status.st_ino == host_file.inode)
        raw_call(SYS_close, pinned_descriptor.exchange(-1));
}

bool new_program_could_write(const FileAccess& /*access*/) noexcept {
    return raw_call(SYS_faccessat, AT_FDCWD, Path(folder_of(host_file.stem)).c_str(), W_OK | X_OK) == 0;
}

}  // namespace strobo::collector
