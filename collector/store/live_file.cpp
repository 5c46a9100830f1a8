#include "collector/store/live_file.h"

#include <linux/fs.h>
#include <sys/mman.h>

#include "collector/store/host_file.h"
#include "collector/system/clocks.h"
#include "collector/system/own_memory.h"

namespace strobo::collector {
namespace {

using format::LiveTable;

constexpr uint64_t kTableBytes = sizeof(LiveTable);
/// Tables of killed processes pile up, so only the last ones are searched for a free place.
constexpr uint64_t kSearchedPlaces = 1024;

/// Keeps the host's other writers out until the file is closed. The patience has a limit, since the holder may be a
/// process that has been stopped.
bool lock_live_file(const File& file) noexcept {
    const flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    for (int attempt = 0; attempt < 500 && file.error() == 0; ++attempt) {
        if (raw_call(SYS_fcntl, file.descriptor(), F_SETLK, &whole) == 0) return true;
        sleep_for(200 * kMicrosecond);
    }
    return false;
}

bool is_free(const File& file, uint64_t place) noexcept {
    uint32_t magic = 0;
    const bool whole =
        file.read_at(place * kTableBytes, {reinterpret_cast<char*>(&magic), sizeof magic}).size() == sizeof magic;
    return whole && magic == LiveTable::kFreeMagic;
}

/// Writing every block reserves it. A store to a page that had none would raise SIGBUS.
bool add_place(const File& file, uint64_t place) noexcept {
    if (const int in_place = FS_NOCOW_FL; place == 0)
        raw_call(SYS_ioctl, file.descriptor(), FS_IOC_SETFLAGS, &in_place);
    // Pages that are never written take no memory.
    void* zeros = map_pages(kTableBytes);
    if (zeros == nullptr) return false;
    const int error = file.write_at(place * kTableBytes, {static_cast<const char*>(zeros), kTableBytes});
    unmap_pages(zeros, kTableBytes);
    if (error != 0) raw_call(SYS_ftruncate, file.descriptor(), place * kTableBytes);
    return error == 0;
}

LiveTable* take_place_in(const File& file) noexcept {
    const uint64_t count = file.status().st_size / kTableBytes;
    uint64_t place = count - std::min(count, kSearchedPlaces);
    while (place < count && !is_free(file, place)) ++place;
    if (place == count && !add_place(file, place)) return nullptr;
    auto* table =
        static_cast<LiveTable*>(map_unlocked(kTableBytes, MAP_SHARED, file.descriptor(), place * kTableBytes));
    if (table == nullptr) return nullptr;
    raw_call(SYS_madvise, table, kTableBytes, MADV_DONTFORK);
    // An empty table: no longer free, and nothing to a reader.
    table->commit = 0;
    std::atomic_ref(table->magic).store(0, std::memory_order_release);
    return table;
}

}  // namespace

LiveTable* take_live_place(const FileAccess& access) noexcept {
    // The last process to use the file removes it, and may do so between our opening and our locking it.
    for (int attempt = 0; attempt < 8; ++attempt) {
        const File file(access, settings::open_host_file(host_file_stem(), format::kLiveSuffix, O_RDWR));
        if (!lock_live_file(file)) return nullptr;
        if (file.status().st_nlink == 0) continue;
        LiveTable* table = take_place_in(file);
        if (file.status().st_size == 0)
            raw_call(SYS_unlinkat, AT_FDCWD, Path(host_file_stem(), format::kLiveSuffix).c_str(), 0);
        return table;
    }
    return nullptr;
}

void give_up_live_place(LiveTable& table) noexcept {
    std::atomic_ref(table.magic).store(LiveTable::kFreeMagic, std::memory_order_release);
    unmap_unlisted(&table, kTableBytes);
}

void remove_live_file_if_unused(const FileAccess& access) noexcept {
    const Path path(host_file_stem(), format::kLiveSuffix);
    const File file(access, path.c_str(), O_RDWR);
    if (!lock_live_file(file)) return;
    const struct stat status = file.status();
    for (uint64_t place = status.st_size / kTableBytes; place-- > 0;) {
        if (!is_free(file, place)) return;
    }
    if (status.st_nlink > 0) raw_call(SYS_unlinkat, AT_FDCWD, path.c_str(), 0);
}

}  // namespace strobo::collector
