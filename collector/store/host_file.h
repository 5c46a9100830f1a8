#pragma once
// The file that all of a host's processes append their blobs to. All of it is signal-safe, and but for
// `pinned_descriptor` it is for whoever holds the writer's role: see writer.h.

#include <atomic>

#include "collector/system/file.h"
#include "runtime/safe/settings/run_folder.h"

namespace strobo::collector {

/// Makes the file if need be. Returns 0 or an errno.
int find_host_file(const FileAccess& access, const settings::RunFolder& run) noexcept;

/// The directory that the user named.
std::string_view output_folder() noexcept;
/// The file's path without its suffix.
std::string_view host_file_stem() noexcept;
/// Whether the file system is one of the local kinds that can be trusted with a shared mapping.
bool host_file_is_local() noexcept;

/// The file, open for appending.
class HostFile {
public:
    explicit HostFile(const FileAccess& access) noexcept;

    /// Writes `bytes` in one piece, unless that would leave less than `spare_room` on the disk or under the size limit.
    /// Returns 0 or an errno.
    [[nodiscard]] int append(std::string_view bytes, size_t spare_room) const noexcept;

private:
    File file_;
    long descriptor_;
};

/// Tells of a write that found no room, by an empty file, which needs none. Other errors leave no mark.
void leave_loss_mark(const FileAccess& access, int error) noexcept;

/// Whether to say on stderr that the profile can't be written. Of a script's many processes, only the first does.
bool is_first_to_tell(const FileAccess& access) noexcept;

/// A process that is about to lose its way to the file, as by setuid or chroot, keeps it open at a high number in the
/// program's table. It is hidden from the program's close calls. -1 if there is none.
inline constinit std::atomic<int> pinned_descriptor{-1};
/// Any thread may ask. The program can still replace the descriptor, or close it by a raw system call.
bool pin_is_intact() noexcept;
/// Set once the program has changed its root, which is then why the file is not found.
inline constinit bool root_has_changed = false;

/// These two work on the program's descriptor table. `lowest` is a number below which the pin may not lie.
void pin_host_file(const FileAccess& access, long lowest) noexcept;
void unpin_if_reachable(const FileAccess& access) noexcept;
/// Whether a new program, with the caller's rights, could write to the run.
bool new_program_could_write(const FileAccess& access) noexcept;

}  // namespace strobo::collector
