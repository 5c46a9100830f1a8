#include "collector/store/kept_binaries.h"

#include <link.h>
#include <linux/fs.h>

#include "collector/system/limits.h"
#include "collector/system/log.h"
#include "collector/system/memory.h"

namespace strobo::collector {
namespace {

constexpr mode_t kPrivate = 0600, kPublic = 0644;

enum class Filled : uint8_t { whole, failed, given_up };

bool is_system_file(std::string_view path) noexcept {
    constexpr std::string_view kSystemFolders[] = {"/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/", "/nix/store/"};
    return std::ranges::any_of(kSystemFolders, [&](std::string_view folder) { return path.starts_with(folder); }) &&
           !path.starts_with("/usr/local/") && !path.starts_with("/usr/src/");
}

/// A folder that another user made is not ours to write to, and its private files are no use to us.
Path kept_folder(const FileAccess& access) noexcept {
    const auto user = static_cast<uid_t>(raw_call(SYS_geteuid));
    Path folder(output_folder(), "/", format::kBinariesFolder);
    const struct stat status = status_of(access, folder.c_str());
    if (status.st_ino != 0 && status.st_uid == user) return folder;
    if (status.st_ino != 0) folder = Path(folder.view(), "-", user);
    raw_call(SYS_mkdirat, AT_FDCWD, folder.c_str(), 0777);
    return folder;
}

Path kept_path(const FileAccess& access, const MetModule& module, const struct stat& file) noexcept {
    Path path(kept_folder(access).view(), "/");
    if (module.build_id.empty()) return Path(path.view(), file.st_size, "-", nanoseconds_of(file.st_mtim));
    for (const char byte : module.build_id) {
        char pair[3];
        path.append(settings::Writer(pair).number(static_cast<uint8_t>(byte), 2, 16).view());
    }
    return path;
}

/// The folders above a file protect it too, and so can an access list.
bool anyone_can_read(const FileAccess& access, std::string_view path) noexcept {
    if (!path.starts_with('/')) return false;
    for (mode_t needed = S_IRGRP | S_IROTH; !path.empty(); path = folder_of(path), needed = S_IXGRP | S_IXOTH) {
        const Path part(path);
        if ((status_of(access, part.c_str()).st_mode & needed) != needed) return false;
        if (raw_call(SYS_getxattr, part.c_str(), "system.posix_acl_access", nullptr, 0) > 0) return false;
    }
    return true;
}

/// The file appears whole or not at all. Its draft tells other processes that the work is in hand.
template <typename ModeOf, typename Fill>
bool write_kept_file(const FileAccess& access, const Path& path, GoOn go_on, ModeOf mode_of, Fill fill) noexcept {
    if (status_of(access, path.c_str()).st_ino != 0) return true;
    const Path draft(path.view(), ".part");
    constexpr Nanoseconds kAbandoned = 60 * kSecond;
    const struct stat earlier = status_of(access, draft.c_str());
    if (earlier.st_ino != 0 && read_clock(CLOCK_REALTIME) - nanoseconds_of(earlier.st_mtim) > kAbandoned) {
        raw_call(SYS_unlinkat, AT_FDCWD, draft.c_str(), 0);
    }
    if (!go_on(access)) return false;
    const File copy(access, draft.c_str(), O_WRONLY | O_CREAT | O_EXCL, mode_of());
    if (copy.error() != 0) return true;
    const Filled filled = fill(copy);
    if (filled != Filled::whole || raw_call(SYS_renameat, AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str()) != 0) {
        raw_call(SYS_unlinkat, AT_FDCWD, draft.c_str(), 0);
    }
    return filled != Filled::given_up;
}

Filled copy_in_pieces(const FileAccess& access, const File& from, uint64_t size, const File& to, GoOn go_on) noexcept {
    // Small enough that a program which shares the CPU never stands still for long.
    constexpr size_t kPiece = size_t{512} * 1024;
    if (size > soft_limit(RLIMIT_FSIZE)) return Filled::failed;
    for (uint64_t done = 0; done < size;) {
        if (done > 0) sleep_for(100 * kMicrosecond);
        if (!go_on(access)) return Filled::given_up;
        if (raw_call(SYS_sendfile, to.descriptor(), from.descriptor(), &done, kPiece) <= 0) return Filled::failed;
    }
    return Filled::whole;
}

bool keep_file(const FileAccess& access, const MetModule& module, const File& file, PendingBlobs& pending,
               GoOn go_on) noexcept {
    const struct stat before = file.status();
    const auto mode_of = [&] { return anyone_can_read(access, module.real_path) ? kPublic : kPrivate; };
    return write_kept_file(access, kept_path(access, module, before), go_on, mode_of, [&](const File& copy) {
        debug("keeping ", module.real_path);
        Filled filled = Filled::whole;
        if (raw_call(SYS_ioctl, copy.descriptor(), FICLONE, file.descriptor()) != 0) {
            if (static_cast<uint64_t>(before.st_size) > keep_limit) {
                const Text<512> note(
                    settings::base_name(module.real_path), " is above the limit of ", keep_limit >> 20,
                    " MiB, so the profile has no copy, and a rebuild takes its names away: see --keep-limit");
                pending.add(format::BlobKind::note,
                            [&](format::Message& message) { message.text(format::NoteField::text, note.view()); });
                return Filled::failed;
            }
            filled = copy_in_pieces(access, file, before.st_size, copy, go_on);
        }
        if (filled != Filled::whole) return filled;
        // A file without a build id is known by its size and time.
        const timespec times[] = {before.st_mtim, before.st_mtim};
        const bool unchanged = nanoseconds_of(file.status().st_mtim) == nanoseconds_of(before.st_mtim);
        return unchanged && raw_call(SYS_utimensat, copy.descriptor(), nullptr, times, 0) == 0 ? filled
                                                                                               : Filled::failed;
    });
}

bool copy_memory(uintptr_t address, uint64_t bytes, const File& to, uint64_t offset) noexcept {
    char piece[4 * kSmallestPage];
    for (uint64_t done = 0; done < bytes; done += sizeof piece) {
        const size_t size = std::min<uint64_t>(sizeof piece, bytes - done);
        if (!copy_if_readable(piece, address + done, size) || to.write_at(offset + done, {piece, size}) != 0)
            return false;
    }
    return true;
}

bool is_still_in_memory(const MetModule& module) noexcept {
    char start[kSmallestPage];
    return copy_if_readable(start, module.header, sizeof start) && module.starts_with_its_bytes({start, sizeof start});
}

/// For a file that is gone. Its exported names and its unwind tables are in memory; its writable data is left out.
Filled rebuild_from_memory(const FileAccess& access, const MetModule& module, const File& to, GoOn go_on) noexcept {
    const auto header = read_or_zero<ElfW(Ehdr)>(module.header);
    uint64_t end = 0;
    for (size_t i = 0; i < header.e_phnum; ++i) {
        const auto segment = read_or_zero<ElfW(Phdr)>(module.header + header.e_phoff + i * sizeof(ElfW(Phdr)));
        if (segment.p_type == PT_LOAD) end = std::max(end, segment.p_offset + segment.p_filesz);
        if (segment.p_type != PT_DYNAMIC && (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0)) continue;
        if (!go_on(access)) return Filled::given_up;
        if (end > keep_limit || !copy_memory(module.bias + segment.p_vaddr, segment.p_filesz, to, segment.p_offset))
            return Filled::failed;
    }
    const bool whole = end <= soft_limit(RLIMIT_FSIZE) && raw_call(SYS_ftruncate, to.descriptor(), end) == 0;
    return whole && is_still_in_memory(module) ? Filled::whole : Filled::failed;
}

}  // namespace

bool keep_binary(const FileAccess& access, const MetModule& module, const File& file, PendingBlobs& pending,
                 GoOn go_on) noexcept {
    if (module.is_vdso && !module.build_id.empty()) {
        // The kernel maps the whole file, which ends with its section table.
        const auto header = read_or_zero<ElfW(Ehdr)>(module.header);
        const uint64_t size = header.e_shoff + uint64_t{header.e_shnum} * header.e_shentsize;
        return write_kept_file(
            access, kept_path(access, module, {}), go_on, [] { return kPublic; },
            [&](const File& copy) {
                return copy_memory(module.header, size, copy, 0) ? Filled::whole : Filled::failed;
            });
    }
    if (keep_limit == 0) return true;
    if (file.error() == 0) {
        return is_system_file(module.real_path[0] != '\0' ? module.real_path : module.name) ||
               keep_file(access, module, file, pending, go_on);
    }
    if (module.is_vdso || !is_still_in_memory(module)) return true;
    const Path whole_copy = kept_path(access, module, size_and_time_of(module, file));
    return status_of(access, whole_copy.c_str()).st_ino != 0 ||
           write_kept_file(
               access, Path(whole_copy.view(), ".memory"), go_on, [] { return kPrivate; },
               [&](const File& copy) { return rebuild_from_memory(access, module, copy, go_on); });
}

}  // namespace strobo::collector
