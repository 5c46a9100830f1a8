#include "collector/store/kept_binaries.h"

#include "collector/store/profile_file.h"
#include "collector/system/log.h"

namespace strobo::collector {
namespace {

bool is_system_file(std::string_view path) noexcept {
    constexpr std::string_view kSystemFolders[] = {"/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/", "/nix/store/"};
    return std::ranges::any_of(kSystemFolders, [&](std::string_view folder) { return path.starts_with(folder); }) &&
           !path.starts_with("/usr/local/") && !path.starts_with("/usr/src/");
}

Path kept_path(const Image& image, const LoadedFile& file) noexcept {
    Path path(output_folder(), "/", format::kBinariesFolder);
    raw_call(SYS_mkdirat, AT_FDCWD, path.c_str(), 0777);
    path.append("/");
    if (image.build_id().empty()) return Path(path.view(), file.size, "-", file.modified);
    for (const char byte : image.build_id()) {
        char pair[3];
        path.append(settings::Writer(pair).number(static_cast<uint8_t>(byte), 2, 16).view());
    }
    return path;
}

/// The file appears whole or not at all. Its draft tells other processes that the work is in hand.
template <typename Fill>
void write_kept_file(const Path& path, mode_t mode, Fill fill) noexcept {
    if (status_of(path.c_str()).st_ino != 0) return;
    const Path draft(path.view(), ".part");
    constexpr Nanoseconds kAbandoned = 60 * kSecond;
    const struct stat earlier = status_of(draft.c_str());
    if (earlier.st_ino != 0 && read_clock(CLOCK_REALTIME) - nanoseconds_of(earlier.st_mtim) > kAbandoned) {
        raw_call(SYS_unlinkat, AT_FDCWD, draft.c_str(), 0);
    }
    const File copy(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL, mode);
    if (copy.error() != 0) return;
    if (!fill(copy) || raw_call(SYS_renameat, AT_FDCWD, draft.c_str(), AT_FDCWD, path.c_str()) != 0) {
        raw_call(SYS_unlinkat, AT_FDCWD, draft.c_str(), 0);
    }
}

}  // namespace

std::optional<LoadedFile> find_loaded_file(const Image& image, const Path& path) noexcept {
    // The kernel holds on to the main program's file, even when it has been replaced.
    for (const char* source : {path.c_str(), "/proc/thread-self/exe"}) {
        const File file(source, O_RDONLY | O_NONBLOCK);
        char start[kSmallestPage];
        if (!file.read_at(0, start).starts_with(image.first_bytes())) continue;
        const struct stat status = file.status();
        return LoadedFile{static_cast<uint64_t>(status.st_size), nanoseconds_of(status.st_mtim), source};
    }
    return std::nullopt;
}

void keep_binary(const Image& image, const Path& path, const LoadedFile& file) noexcept {
    if (is_system_file(path.view())) return;
    const Path kept = kept_path(image, file);
    const File source(file.source, O_RDONLY);
    write_kept_file(kept, 0600, [&](const File& copy) {
        debug("copying ", path.view());
        char buffer[32 * 1024];
        for (uint64_t done = 0; done < file.size;) {
            const std::string_view piece = source.read_at(done, buffer);
            if (piece.empty() || copy.write_at(done, piece) != 0) return false;
            done += piece.size();
        }
        // A file without a build id is known by its size and time.
        const timespec times[] = {timespec_of(file.modified), timespec_of(file.modified)};
        return raw_call(SYS_utimensat, copy.descriptor(), nullptr, times, 0) == 0;
    });
}

void keep_vdso(const Image& image) noexcept {
    if (image.build_id().empty()) return;
    // The kernel maps the whole file, which ends with its section table.
    const auto& header = *pointer_to<const ElfW(Ehdr)>(image.object().header);
    const std::string_view bytes(reinterpret_cast<const char*>(&header),
                                 header.e_shoff + size_t{header.e_shnum} * header.e_shentsize);
    write_kept_file(kept_path(image, {}), 0666, [&](const File& copy) { return copy.write_at(0, bytes) == 0; });
}

}  // namespace strobo::collector
