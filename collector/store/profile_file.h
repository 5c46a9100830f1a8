#pragma once
// The process's file of blobs, and the live file beside it. All of it is signal-safe.

#include <cerrno>

#include "collector/system/clocks.h"
#include "collector/system/errand.h"
#include "collector/system/file.h"
#include "runtime/format/blob.h"
#include "runtime/format/message.h"
#include "runtime/settings/run_folder.h"

namespace strobo::collector {

/// How old a thread's samples may get before they are flushed, where its table is not in the live file.
constexpr Nanoseconds kMaxAgeInMemory = 2 * kSecond;

/// Says where the file goes. The first BlobWriter creates it, and must have no other thread for company.
void place_profile_file(const settings::RunFolder& run, const settings::Placement& placement) noexcept;
/// In a forked child, which gets a file of its own.
void forget_profile_file() noexcept;
bool profile_file_exists() noexcept;

/// The directory that the user named.
std::string_view output_folder() noexcept;
/// Null where the file system can't be trusted with a shared mapping. Call it after a BlobWriter has been made.
const char* live_file_path() noexcept;

/// Appends blobs, from any number of threads at once. It opens the file, so it belongs in an errand.
class BlobWriter {
public:
    BlobWriter() noexcept;
    ~BlobWriter();
    BlobWriter(const BlobWriter&) = delete;
    BlobWriter& operator=(const BlobWriter&) = delete;

    /// `fill` writes the message. Returns 0 or an errno.
    template <typename Fill>
    int write(format::BlobKind kind, Fill fill) noexcept {
        if (workspace_ == nullptr) return ENOMEM;
        format::Message message(workspace_->message);
        fill(message);
        return store(kind, message);
    }

private:
    int store(format::BlobKind kind, const format::Message& message) noexcept;
    int append(format::BlobKind kind, const format::Message& message, size_t spare_room) noexcept;

    bool is_first_;
    File file_;
    format::BlobWorkspace* workspace_;
};

/// One blob, in an errand of its own.
template <typename Fill>
int write_blob(format::BlobKind kind, Fill fill) noexcept {
    int error = 0;
    run_errand([&] { error = BlobWriter().write(kind, fill); });
    return error;
}

}  // namespace strobo::collector
