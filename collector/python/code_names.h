#pragma once
// Gives each function that a sample meets an id, and keeps its names for the profile. A freed code object's address is
// reused at once, and so are those of its names. An id therefore goes by content, which is read at every sample.
// All of it is signal-safe.

#include "collector/python/objects.h"
#include "collector/store/pending_blobs.h"

namespace strobo::collector::python {

/// Lives for one walk.
class CodeNames {
public:
    CodeNames(const Layout& layout, Objects& objects) noexcept : layout_(layout), objects_(objects) {}

    /// Missing unless it is a whole code object. 0 if the process has had too many.
    std::optional<uint32_t> id_of(uintptr_t code) noexcept;

private:
    const Layout& layout_;
    Objects& objects_;
    /// A frame mostly has the file of the one before it, and often its code too.
    uintptr_t last_code_ = 0, last_file_ = 0;
    uint32_t last_id_ = 0;
    Text file_{};
    uint64_t file_hash_ = 0;
};

/// From now on, the names stay in memory once they are written, for `record_names_of`.
void keep_code_names() noexcept;
/// For frames that a forked child has from its parent, whose functions it may not have met itself.
void record_names_of(std::span<const format::Frame> frames) noexcept;

/// Whether a kill now would lose names.
bool has_unwritten_names() noexcept;
/// For whoever holds the writer's role. False if `pending` ran out of room.
bool store_code_names(PendingBlobs& pending) noexcept;
/// In a forked child, which has recorded none yet. Ids stay as they are.
void forget_code_names() noexcept;

}  // namespace strobo::collector::python
