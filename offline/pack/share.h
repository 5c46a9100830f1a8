#pragma once
// Packing never has a job's costs in memory. Each process's are set aside as soon as they are named, and the run is
// finished from their sums. They are then taken up again, a group at a time, and become chunks.

#include <functional>
#include <map>

#include "offline/pack/spool.h"
#include "offline/read/finish/completion.h"

namespace strobo::pack {

/// What a share must know of the finished run to make its chunks.
struct Orders {
    profile::Renumbering ids;  ///< From the share's to the run's.
    uint32_t first_thread = 0;
    std::vector<read::Completion> completions;  ///< Of its own threads.
    std::vector<profile::NodeId> first_nodes_alike;
    std::vector<profile::Metric> metrics;
};

/// Some of a run's files: all for `strobo pack`, and those of one rank for strobo-merge.
class Share {
public:
    /// The part has only the sums of the costs.
    read::Part read(std::span<const std::filesystem::path> files, const std::filesystem::path& binaries, bool progress);
    void make_chunks(const Orders& orders);
    /// Gives `write` the chunks in their order, a few at a time.
    void for_each_piece(const std::function<void(const std::string&)>& write);

private:
    struct SetAside {
        size_t piece = 0, threads = 0, costs = 0;
        size_t origin = 0;  ///< Indexes `origins_`.
    };
    struct Group {
        std::vector<SetAside> processes;
        size_t first_thread = 0;  ///< Within the share.
        size_t piece = 0;         ///< Of its chunks.
    };

    void form_groups(const read::Part& part, const std::map<uint64_t, SetAside>& set_aside);

    Spool costs_, chunks_;
    std::vector<read::Part::Origin> origins_;
    std::vector<Group> groups_;
};

/// A run that is finished from the parts of its shares, which are in the order of their files.
class FinishedRun {
public:
    /// Throws if no file could be read.
    FinishedRun(std::vector<read::Part> shares, const read::RunFiles& files);

    [[nodiscard]] const profile::Run& run() const { return run_; }
    /// The archive is its header, this chunk, the shares' chunks in order, and this chunk again.
    [[nodiscard]] const std::string& summary_chunk() const { return summary_chunk_; }
    [[nodiscard]] Orders orders_for(size_t share) const;

private:
    profile::Run run_;
    std::string summary_chunk_;
    std::vector<read::Part::Origin> origins_;
    std::vector<uint32_t> first_threads_;  ///< Of each share, and then the end.
    std::vector<read::Completion> completions_;
    Orders common_;
};

}  // namespace strobo::pack
