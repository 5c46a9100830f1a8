#pragma once
// A profile as one file that needs no binaries. chunks.h has its parts.

#include <atomic>
#include <mutex>

#include "offline/archive/chunks.h"
#include "offline/archive/validation.h"

namespace strobo::archive {

struct NotAnArchive : std::exception {};

/// Reads an archive's summary, and then the costs of whichever groups of threads are wanted.
class ArchiveReader {
public:
    struct Group {
        uint32_t first_thread = 0, threads = 0;
    };

    /// `file` must be able to seek. Throws NotAnArchive, records::NewerFormat or records::Damage.
    explicit ArchiveReader(std::istream& file);

    /// Its threads have no costs, unless the archive is of format 1, which has no groups. It keeps every promise of
    /// profile.h. The caller gives it the costs that it loads.
    profile::Profile& profile() { return profile_; }
    [[nodiscard]] size_t group_count() const { return groups_.size(); }
    [[nodiscard]] Group group(size_t number) const { return groups_[number]; }

    /// With the ids that the summary had when it was read. Details stand in for totals that are damaged. Nothing if the
    /// costs are lost. Each group may be loaded by a thread of its own.
    std::optional<ThreadCosts> load(size_t number, ChunkKind kind);

    /// The profile without the processes whose costs were lost, and with a warning about any damage to the file called
    /// `name`. Throws records::Damage if all were lost.
    profile::Profile finish(const std::string& name) &&;

private:
    struct StoredGroup : Group {
        std::optional<ChunkPlace> totals, details;
        bool lost = false;
    };

    std::string frame_of(const ChunkPlace& chunk);
    void load_summary(const std::vector<ChunkPlace>& chunks);
    void find_groups(const std::vector<ChunkPlace>& chunks);

    std::istream& file_;
    std::mutex file_mutex_;
    profile::Profile profile_;
    CostBounds bounds_;
    bool has_chunks_ = false;
    std::vector<StoredGroup> groups_;
    std::atomic<bool> damaged_ = false;
};

/// The archive's bytes, for a profile that is in memory as a whole. offline/pack needs less memory for a directory.
std::string pack(const profile::Profile& profile);

/// All of an archive. Throws as ArchiveReader does.
profile::Profile unpack(std::istream& file);

}  // namespace strobo::archive
