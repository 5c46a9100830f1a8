#include "collector/store/profile_file.h"

#include <linux/magic.h>
#include <sys/statfs.h>

#include "collector/store/process_record.h"
#include "collector/system/claim.h"
#include "collector/system/fallbacks.h"
#include "collector/system/log.h"
#include "collector/system/memory.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

/// Kept free, so that a full disk leaves room to say what was lost.
constexpr size_t kRoomForLastWords = 256;

struct ProfileFile {
    settings::RunFolder run;
    settings::Placement placement;
    bool exists;
    int creation_error;
    char path[PATH_MAX];
    Path live_path;
};
constinit ProfileFile profile_file{};

format::BlobWorkspace shared_workspace;
Claim shared_workspace_claim;
std::atomic<bool> told_of_failure;

/// Local file systems that overwrite blocks in place. On others, a store to a mapped page can stall for long, or
/// raise SIGBUS when the disk is full. Btrfs does so on request.
bool can_hold_live_tables(const char* path) noexcept {
    struct statfs system {};
    if (fallbacks.tables || raw_call(SYS_statfs, path, &system) != 0) return false;
    constexpr unsigned kXfs = 0x58465342;
    constexpr unsigned kTrusted[] = {
        EXT4_SUPER_MAGIC, kXfs, TMPFS_MAGIC, RAMFS_MAGIC, OVERLAYFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, BTRFS_SUPER_MAGIC};
    return std::ranges::count(kTrusted, static_cast<unsigned>(system.f_type)) > 0;
}

/// True if this call created it.
bool create_profile_file() noexcept {
    ProfileFile& file = profile_file;
    if (file.exists) return false;
    file.exists = true;
    file.creation_error = settings::create_process_file(file.run, file.placement, this_process.pid, file.path);
    if (file.creation_error != 0) {
        file.path[0] = '\0';
    } else if (can_hold_live_tables(file.path)) {
        std::string_view stem = file.path;
        stem.remove_suffix(sizeof format::kBlobsSuffix - 1);
        file.live_path = Path(stem, format::kLiveSuffix);
    }
    debug("writing to ", file.path);
    return true;
}

}  // namespace

void place_profile_file(const settings::RunFolder& run, const settings::Placement& placement) noexcept {
    profile_file.run = run;
    profile_file.placement = placement;
}

void forget_profile_file() noexcept {
    profile_file.exists = false;
    profile_file.live_path.clear();
    shared_workspace_claim.release();
}

bool profile_file_exists() noexcept { return profile_file.exists; }

std::string_view output_folder() noexcept { return folder_of(profile_file.run.path); }

const char* live_file_path() noexcept {
    return profile_file.live_path.view().empty() ? nullptr : profile_file.live_path.c_str();
}

BlobWriter::BlobWriter() noexcept
    : is_first_(create_profile_file()),
      file_(profile_file.path, O_WRONLY | O_APPEND),
      workspace_(shared_workspace_claim.try_take()
                     ? &shared_workspace
                     : static_cast<format::BlobWorkspace*>(map_pages(sizeof *workspace_))) {
    if (!is_first_) return;
    write(format::BlobKind::process, [](format::Message& message) {
        encode_process(message);
        if (live_file_path() == nullptr) message.number(format::ProcessField::flush_age, kMaxAgeInMemory);
    });
}

BlobWriter::~BlobWriter() {
    if (workspace_ == &shared_workspace) {
        shared_workspace_claim.release();
    } else if (workspace_ != nullptr) {
        unmap_pages(workspace_, sizeof *workspace_);
    }
}

int BlobWriter::store(format::BlobKind kind, const format::Message& message) noexcept {
    const int error = append(kind, message, kind == format::BlobKind::end ? 0 : kRoomForLastWords);
    if (error == 0 || told_of_failure.exchange(true)) return error;
    tell_user("part of the profile cannot be written to ", output_folder(), ": ", error_text(error));
    format::Message note(workspace_->message);
    note.text(format::NoteField::text,
              Text<128>("part of the profile could not be written: ", error_text(error)).view());
    append(format::BlobKind::note, note, 0);
    return error;
}

int BlobWriter::append(format::BlobKind kind, const format::Message& message, size_t spare_room) noexcept {
    if (profile_file.creation_error != 0) return profile_file.creation_error;
    const std::string_view blob = message.overflowed() ? "" : format::make_blob(kind, message.bytes(), *workspace_);
    if (blob.empty()) return EMSGSIZE;
    const int error = spare_room > 0 ? file_.reserve(blob.size() + spare_room) : 0;
    return error != 0 ? error : file_.append(blob);
}

}  // namespace strobo::collector
