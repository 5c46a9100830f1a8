#pragma once

#include <set>

#include "offline/records/entry_sums.h"
#include "offline/records/recording.h"
#include "offline/records/stack_tree.h"

namespace strobo::records {

/// Adds the batches of a process's tables to its recording, each once, with one tree of nodes for all tables.
class TableMerger {
public:
    TableMerger(Recording& recording, RecordingSink& sink);

    /// In the order of the file. `predates_live_file` says that it was stored before the live file was read.
    void add_stored(Batch batch, bool predates_live_file);
    /// After all stored ones. Left out if it has been stored too.
    void add_live(Batch batch);
    /// A process gives up its places in the live file before an exec. If that fails, only tables that are used again
    /// get a new one.
    void forget_live_file() { awaited_tables_.clear(); }

    /// After the last batch.
    void finish();

    /// Whether a batch is known to be missing.
    [[nodiscard]] bool has_gaps() const { return has_gaps_; }
    [[nodiscard]] bool has_overdeep_stacks() const { return had_overdeep_stacks_ || tree_.has_overdeep_stacks(); }
    /// Whether a table that must have a place in the live file has not come from there.
    [[nodiscard]] bool lacks_live_table() const { return !awaited_tables_.empty(); }

private:
    struct Table {
        uint64_t next_batch = 0;
        std::vector<uint32_t> nodes;  ///< The recording's ids, by the table's.
    };

    void add_entries(Batch& batch, const Table& table);
    void fold_stacks();

    Recording& recording_;
    RecordingSink& sink_;
    StackTree tree_;
    const size_t most_stacks_;
    size_t fold_above_;
    std::map<uint32_t, Table> tables_;
    std::map<uint64_t, RunningSums> sums_;  ///< By thread, if the recording is summed over time.
    std::set<uint32_t> awaited_tables_;
    bool has_gaps_ = false, had_overdeep_stacks_ = false;
};

}  // namespace strobo::records
