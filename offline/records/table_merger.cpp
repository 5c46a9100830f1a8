#include "offline/records/table_merger.h"

#include <algorithm>
#include <tuple>

namespace strobo::records {
namespace {

/// A long run repeats its entries in batch after batch, so they are added up before their vector grows.
void make_room(std::vector<Entry>& entries) {
    constexpr size_t kWorthSorting = size_t{1} << 15;
    if (entries.size() < entries.capacity() || entries.size() < kWorthSorting) return;
    const auto key = [](const Entry& entry) {
        return std::tuple(entry.slice, entry.callers, entry.frame.bits, entry.measure, entry.region, entry.openmp);
    };
    std::ranges::sort(entries, {}, key);
    size_t kept = 0;
    for (const Entry& entry : entries) {
        if (kept > 0 && key(entries[kept - 1]) == key(entry)) {
            entries[kept - 1].samples += entry.samples;
            entries[kept - 1].value += entry.value;
        } else {
            entries[kept++] = entry;
        }
    }
    entries.resize(kept);
    entries.reserve(2 * kept);
}

}  // namespace

TableMerger::TableMerger(Recording& recording) : recording_(recording), depths_(format::kFirstNode) {
    recording.nodes.resize(format::kFirstNode);
}

uint32_t TableMerger::add_node(format::Frame frame, uint32_t parent) {
    if (depths_[parent] == kMaxStackFrames) {
        has_overdeep_stacks_ = true;
        parent = format::kCutRoot;
    }
    const auto [place, added] = node_ids_.try_emplace({frame.bits, parent}, recording_.nodes.size());
    if (added) {
        recording_.nodes.push_back({frame, parent});
        depths_.push_back(depths_[parent] + 1);
    }
    return place->second;
}

void TableMerger::add_entries(Batch& batch, const Table& table) {
    std::vector<std::vector<Entry>*> destinations;
    for (Thread& thread : batch.threads) {
        RecordedThread& recorded = recording_.threads[thread.serial];
        if (thread.last_seen >= recorded.latest.last_seen) recorded.latest = std::move(thread);
        destinations.push_back(&recorded.entries);
    }
    for (Entry& entry : batch.entries) {
        entry.callers = entry.callers < table.nodes.size() ? table.nodes[entry.callers] : format::kCutRoot;
        make_room(*destinations[entry.thread]);
        destinations[entry.thread]->push_back(entry);
    }
}

void TableMerger::add_stored(Batch batch) {
    Table& table = tables_[batch.table];
    if (batch.number < table.next_batch) return;
    // A missing batch may have started the tree afresh, so no node from before it can be trusted.
    if (batch.number > table.next_batch || table.nodes.empty()) table.nodes = {format::kWholeRoot, format::kCutRoot};
    has_gaps_ |= batch.number > table.next_batch;
    table.next_batch = batch.number + 1;
    if (!batch.outside_live_file) awaited_tables_.insert(batch.table);

    table.nodes.resize(batch.first_node, format::kCutRoot);
    for (const Node& node : batch.nodes) {
        const bool lost = node.parent == Node::kLostParent;
        table.nodes.push_back(lost ? format::kCutRoot : add_node(node.frame, table.nodes[node.parent]));
    }
    add_entries(batch, table);
}

void TableMerger::add_live(Batch batch) {
    const uint64_t next = tables_[batch.table].next_batch;
    const auto ahead = static_cast<int16_t>(batch.number - next);
    const uint32_t table = batch.table;
    if (ahead >= 0 || next == 0) {
        batch.number = next + static_cast<uint16_t>(ahead);
        add_stored(std::move(batch));
    }
    awaited_tables_.erase(table);
}

}  // namespace strobo::records
