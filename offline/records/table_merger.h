#pragma once

#include <unordered_map>

#include "offline/records/recording.h"

namespace strobo::records {

/// Adds the batches of a process's tables to its recording, each once, with one tree of nodes for all tables.
class TableMerger {
public:
    explicit TableMerger(Recording& recording);

    /// In the order of the file.
    void add_stored(Batch batch);
    /// After all stored ones. Left out if it has been stored too.
    void add_live(Batch batch);
    /// A process removes its live file before an exec. If that fails, only tables that are used again get a new place.
    void forget_live_file() { tables_used_ = 0; }

    /// Whether a batch is known to be missing.
    [[nodiscard]] bool has_gaps() const { return has_gaps_; }
    [[nodiscard]] bool has_overdeep_stacks() const { return has_overdeep_stacks_; }
    /// One more than the highest number of a table that must have a place in the live file.
    [[nodiscard]] uint64_t tables_used() const { return tables_used_; }

private:
    struct Table {
        uint64_t next_batch = 0;
        std::vector<uint32_t> nodes;  ///< The recording's ids, by the table's.
    };
    struct NodeHash {
        size_t operator()(const std::pair<uint64_t, uint32_t>& node) const noexcept {
            return node.first * 0x9e3779b97f4a7c15 + node.second;
        }
    };

    uint32_t add_node(format::Frame frame, uint32_t parent);
    void add_entries(Batch& batch, const Table& table);

    Recording& recording_;
    std::unordered_map<uint32_t, Table> tables_;
    std::unordered_map<std::pair<uint64_t, uint32_t>, uint32_t, NodeHash> node_ids_;
    std::vector<uint16_t> depths_;
    uint64_t tables_used_ = 0;
    bool has_gaps_ = false, has_overdeep_stacks_ = false;
};

}  // namespace strobo::records
