#pragma once

#include "collector/store/host_file.h"
#include "collector/system/clocks.h"
#include "runtime/safe/format/blob.h"
#include "runtime/safe/format/message.h"

namespace strobo::collector {

struct SampleCount {
    uint64_t samples;
    Nanoseconds time;
};

/// Blobs that are made and not yet in the host's file, so that many go out in one write. Zeroed memory is empty.
/// Signal-safe, for whoever holds the writer's role.
class PendingBlobs {
public:
    /// `fill` writes the message. `at_stake` is what is lost if the blob is never written. False if there is no room.
    template <typename Fill>
    bool add(format::BlobKind kind, Fill fill, SampleCount at_stake = {}) noexcept {
        if (!has_room()) return false;
        format::Message message(memory_->message);
        fill(message);
        return add_message(kind, message, at_stake);
    }

    /// Whether any one blob would fit.
    [[nodiscard]] bool has_room() noexcept;
    [[nodiscard]] bool is_empty() const noexcept { return count_ == 0; }

    /// Writes as many whole blobs as fit, from the first, and keeps the rest. Unless they are the process's last, it
    /// leaves room on the disk to say what was lost. Returns 0 or an errno.
    int write(const FileAccess& access, bool are_last = false) noexcept;
    /// Drops them all, and gives what was at stake.
    SampleCount discard() noexcept;

private:
    static constexpr size_t kMaxBlobs = 2048;
    struct Mark {
        size_t size;
        SampleCount at_stake;
    };
    struct Memory {
        Mark marks[kMaxBlobs];
        char message[format::kMaxMessageBytes];
        format::Compressor compressor;
    };

    bool add_message(format::BlobKind kind, const format::Message& message, SampleCount at_stake) noexcept;
    /// The blobs follow the Memory.
    [[nodiscard]] char* bytes() const noexcept { return reinterpret_cast<char*>(memory_ + 1); }

    Memory* memory_;
    size_t capacity_, size_, count_;
};

}  // namespace strobo::collector
