#include "offline/records/table_merger.h"

#include <algorithm>
#include <utility>

#include "offline/records/rare_stacks.h"

namespace strobo::records {
namespace {

/// A long run repeats its entries in batch after batch, so they are added up before their vector grows.
void make_room(std::vector<Entry>& entries) {
    constexpr size_t kWorthAddingUp = size_t{1} << 15;
    if (entries.size() < entries.capacity() || entries.size() < kWorthAddingUp) return;
    add_up(entries);
    entries.reserve(2 * entries.size());
}

void take_out_label(Entry& entry, const std::vector<Node>& nodes) {
    entry.label = format::Label::in(std::exchange(entry.frame, format::kNoFrame));
    if (entry.callers < format::kFirstNode) return;
    entry.frame = nodes[entry.callers].frame;
    entry.callers = nodes[entry.callers].parent;
}

}  // namespace

TableMerger::TableMerger(Recording& recording, RecordingSink& sink)
    : recording_(recording),
      sink_(sink),
      tree_(recording.nodes),
      most_stacks_(may_fold(recording) ? sink.most_stacks() : SIZE_MAX),
      fold_above_(most_stacks_) {}

void TableMerger::fold_stacks() {
    constexpr size_t kOneKeptIn = 8;
    std::vector<std::vector<uint32_t>*> in_use;
    for (auto& [number, table] : tables_) in_use.push_back(&table.nodes);
    had_overdeep_stacks_ |= tree_.has_overdeep_stacks();
    tree_ = fold_rare_stacks(recording_, most_stacks_ / kOneKeptIn, in_use, sink_.frame_roles(recording_));
    for (auto& [serial, sums] : sums_) sums.forget_sums();
    fold_above_ = std::max(most_stacks_, 2 * recording_.nodes.size());
}

void TableMerger::finish() {
    tables_.clear();
    // The last stacks would otherwise be kept for being late.
    if (recording_.folding != Folding::none) fold_stacks();
}

void TableMerger::add_entries(Batch& batch, const Table& table) {
    std::vector<std::pair<std::vector<Entry>*, RunningSums*>> destinations;
    for (Thread& thread : batch.threads) {
        RecordedThread& recorded = recording_.threads[thread.serial];
        destinations.emplace_back(&recorded.entries, recording_.summed_over_time ? &sums_[thread.serial] : nullptr);
        if (thread.last_seen >= recorded.latest.last_seen) recorded.latest = std::move(thread);
    }
    for (Entry& entry : batch.entries) {
        entry.callers = entry.callers < table.nodes.size() ? table.nodes[entry.callers] : format::kCutRoot;
        entry.squares = entry.value * entry.value / std::max(entry.samples, 1U);
        if (format::Label::in(entry.frame)) [[unlikely]]
            take_out_label(entry, recording_.nodes);
        if (recording_.summed_over_time && !format::is_level(entry.measure)) entry.slice = 0;
    }
    for (Entry& entry : batch.entries) {
        const auto [entries, sums] = destinations[entry.thread];
        if (sums != nullptr) {
            sums->add(entry, *entries);
        } else {
            make_room(*entries);
            entries->push_back(entry);
        }
    }
}

void TableMerger::add_stored(Batch batch, bool predates_live_file) {
    Table& table = tables_[batch.table];
    if (batch.number < table.next_batch) return;
    // A missing batch may have started the tree afresh, so no node from before it can be trusted.
    if (batch.number > table.next_batch || table.nodes.empty()) table.nodes = {format::kWholeRoot, format::kCutRoot};
    has_gaps_ |= batch.number > table.next_batch;
    table.next_batch = batch.number + 1;
    if (predates_live_file && !batch.outside_live_file) awaited_tables_.insert(batch.table);

    table.nodes.resize(batch.first_node, format::kCutRoot);
    for (const Node& node : batch.nodes) {
        const bool lost = node.parent == Node::kLostParent;
        table.nodes.push_back(lost ? format::kCutRoot : tree_.add(node.frame, table.nodes[node.parent]));
    }
    add_entries(batch, table);
    if (recording_.nodes.size() > fold_above_) fold_stacks();
}

void TableMerger::add_live(Batch batch) {
    const uint64_t next = tables_[batch.table].next_batch;
    const auto ahead = static_cast<int16_t>(batch.number - next);
    const uint32_t table = batch.table;
    if (ahead >= 0 || next == 0) {
        batch.number = next + static_cast<uint16_t>(ahead);
        add_stored(std::move(batch), false);
    }
    awaited_tables_.erase(table);
}

}  // namespace strobo::records
