#include "runtime/safe/format/histogram.h"

#include <algorithm>
#include <atomic>
#include <utility>

namespace strobo::format {
namespace {

size_t hash_pair(uint64_t first, uint64_t second) noexcept {
    return (first * 0x9e3779b97f4a7c15 + second) * 0xd6e8feb86659fd93 >> 40;
}

/// Orders stores for a reader in another process.
void order_stores() noexcept { std::atomic_thread_fence(std::memory_order_release); }

}  // namespace

void Histogram::open(LiveTable& table, uint64_t process, uint32_t number, size_t event_count) noexcept {
    table_ = &table;
    number_ = number;
    commit_.nodes = flushed_nodes_ = kFirstNode;
    table.version = kVersion;
    table.event_count = static_cast<uint16_t>(event_count);
    set_row(table.owner, {process, number});
    publish();
    table.magic = LiveTable::kMagic;
}

void Histogram::move_to(LiveTable& table) noexcept {
    const LiveTable& old = *std::exchange(table_, &table);
    table.version = old.version;
    table.event_count = old.event_count;
    std::ranges::fill(table.lost, 0);
    std::ranges::fill(table.end, 0);
    std::ranges::copy(old.owner, table.owner);
    std::copy_n(old.entries, commit_.entries * entry_words(old.event_count), table.entries);
    std::copy_n(old.threads, commit_.threads * thread_words(old.event_count), table.threads);
    std::copy_n(old.nodes, commit_.nodes, table.nodes);
    publish();
    order_stores();
    table.magic = LiveTable::kMagic;
}

void Histogram::publish() noexcept {
    commit_.check = commit_.expected_check();
    std::atomic_ref(table_->commit).store(std::bit_cast<uint64_t>(commit_), std::memory_order_release);
}

/// The new row is in `redo`, without its check.
void Histogram::replace_row(uint64_t* place, uint64_t redo_row, size_t words) noexcept {
    table_->redo[0] = row_check(table_->redo, words);
    table_->redo_row = redo_row;
    order_stores();
    for (size_t i = 0; i < words; ++i) place[i] = table_->redo[i];
    order_stores();
}

std::optional<uint8_t> Histogram::find_thread(uint64_t serial) const noexcept {
    const size_t words = thread_words(table_->event_count);
    for (uint8_t number = commit_.threads; number-- > 0;) {
        if (table_->threads[number * words + thread_serial] == serial) return number;
    }
    return std::nullopt;
}

std::optional<uint8_t> Histogram::set_thread(const uint64_t* row) noexcept {
    const uint8_t number = find_thread(row[thread_serial]).value_or(commit_.threads);
    if (number == table_->thread_capacity()) return std::nullopt;
    const size_t words = thread_words(table_->event_count);
    std::copy_n(row, words, table_->redo);
    replace_row(table_->threads + number * words, LiveTable::kRedoThread + number, words);
    if (number == commit_.threads) {
        ++commit_.threads;
        publish();
    }
    return number;
}

bool Histogram::find_node(uint16_t parent, Frame frame, uint16_t& node) noexcept {
    size_t slot = hash_pair(frame.bits, parent) % kNodeIndexSize;
    for (; (node = node_index_[slot]) != 0; slot = (slot + 1) % kNodeIndexSize) {
        if (table_->nodes[node].frame == frame && table_->nodes[node].parent == parent) return true;
    }
    if (commit_.nodes == LiveTable::kNodes) {
        out_of_nodes_ = true;
        return false;
    }
    node = node_index_[slot] = commit_.nodes++;
    LiveNode added{frame, parent, 0};
    added.check = added.expected_check();
    table_->nodes[node] = added;
    return true;
}

bool Histogram::find_callers(Stack stack, uint16_t& node) noexcept {
    node = stack.whole ? kWholeRoot : kCutRoot;
    const size_t callers = stack.frames.size() - 1;
    if (callers == 0) return true;
    const Frame* outermost = &stack.frames[callers];
    size_t depth = 0;
    if (stack.whole == path_whole_) {
        const size_t comparable = std::min<size_t>(callers, path_length_);
        while (depth < comparable && path_frames_[depth] == *(outermost - depth)) ++depth;
    }
    if (depth > 0) node = path_nodes_[depth - 1];
    path_whole_ = stack.whole;
    for (; depth < callers && find_node(node, *(outermost - depth), node); ++depth) {
        path_frames_[depth] = *(outermost - depth);
        path_nodes_[depth] = node;
    }
    path_length_ = static_cast<uint16_t>(depth);
    return depth == callers;
}

Histogram::Added Histogram::add(Stack stack, EntryKey key, const Cost& cost) noexcept {
    if (!find_callers(stack, key.callers)) return Added::table_full;
    const uint64_t frame = stack.frames.front().bits;
    const auto key_bits = std::bit_cast<uint64_t>(key);
    const size_t words = entry_words(table_->event_count);

    size_t slot = hash_pair(frame, key_bits) % kEntryIndexSize;
    for (; entry_index_[slot] != 0; slot = (slot + 1) % kEntryIndexSize) {
        const size_t number = entry_index_[slot] - 1U;
        uint64_t* entry = table_->entries + number * words;
        if (entry[entry_frame] != frame || entry[entry_key] != key_bits) continue;
        uint64_t* sum = table_->redo;
        for (size_t i = entry_frame; i < words; ++i) sum[i] = entry[i];
        sum[entry_samples] += cost.samples;
        sum[entry_value] += static_cast<uint64_t>(cost.value);
        for (size_t i = 0; i < cost.deltas.size(); ++i) {
            sum[entry_first_delta + i] += static_cast<uint64_t>(cost.deltas[i]);
        }
        replace_row(entry, number, words);
        return Added::to_entry;
    }

    if (commit_.entries == table_->entry_capacity()) return Added::table_full;
    uint64_t* entry = table_->entries + commit_.entries * words;
    entry[entry_frame] = frame;
    entry[entry_key] = key_bits;
    entry[entry_samples] = cost.samples;
    entry[entry_value] = static_cast<uint64_t>(cost.value);
    for (size_t i = 0; i < table_->event_count; ++i) {
        entry[entry_first_delta + i] = cost.deltas.empty() ? 0 : static_cast<uint64_t>(cost.deltas[i]);
    }
    entry[entry_check] = row_check(entry, words);
    entry_index_[slot] = ++commit_.entries;
    publish();
    return Added::as_new_entry;
}

void Histogram::next_batch() noexcept {
    if (out_of_nodes_) {
        out_of_nodes_ = false;
        commit_.nodes = kFirstNode;
        path_length_ = 0;
        std::ranges::fill(node_index_, 0);
    }
    if (commit_.entries > 0) std::ranges::fill(entry_index_, 0);
    flushed_nodes_ = commit_.nodes;
    commit_.entries = commit_.threads = 0;
    commit_.batch = static_cast<uint16_t>(++batch_);
    publish();
    order_stores();
}

Cost Histogram::cpu_samples() const noexcept {
    Cost sum{};
    for (size_t i = 0; i < commit_.entries; ++i) {
        const uint64_t* entry = table_->entries + i * entry_words(table_->event_count);
        if (!is_cpu_sample(std::bit_cast<EntryKey>(entry[entry_key]).measure)) continue;
        sum.samples += entry[entry_samples];
        sum.value += static_cast<int64_t>(entry[entry_value]);
    }
    return sum;
}

}  // namespace strobo::format
