#pragma once

#include <set>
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
    /// A process gives up its places in the live file before an exec. If that fails, only tables that are used again
    /// get a new one.
    void forget_live_file() { awaited_tables_.clear(); }

    /// Whether a batch is known to be missing.
    [[nodiscard]] bool has_gaps() const { return has_gaps_; }
    [[nodiscard]] bool has_overdeep_stacks() const { return has_overdeep_stacks_; }
    /// Whether a table that must have a place in the live file has not come from there.
    [[nodiscard]] bool lacks_live_table() const { return !awaited_tables_.empty(); }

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
    std::set<uint32_t> awaited_tables_;
    bool has_gaps_ = false, has_overdeep_stacks_ = false;
};

}  // namespace strobo::records
