#pragma once

#include <optional>
#include <span>

#include "runtime/safe/format/live_table.h"
#include "runtime/safe/format/message.h"

namespace strobo::format {

/// A call stack, innermost frame first. It has at least one frame, which may be `kNoFrame`.
struct Stack {
    static constexpr size_t kMaxFrames = 400;
    std::span<const Frame> frames;
    bool whole;
};

struct Cost {
    uint64_t samples;
    int64_t value;
    std::span<const int64_t> deltas;  ///< Empty, or one for each event.
};

/// Writes a LiveTable so that it is readable after a kill at any instruction.
/// One thread at a time may use it. Every method is signal-safe. Zeroed memory is a valid object to call `open` on.
class Histogram {
public:
    /// `table` is zeroed memory.
    void open(LiveTable& table, uint64_t process, uint32_t number, size_t event_count) noexcept;
    /// Copies the content to `table`, which may have held another's, and goes on there.
    void move_to(LiveTable& table) noexcept;

    /// The number of the thread's row in this batch, if it has one.
    [[nodiscard]] std::optional<uint8_t> find_thread(uint64_t serial) const noexcept;
    /// Adds or replaces a row of `thread_words`, and gives its number. Missing when full: flush, then retry.
    [[nodiscard]] std::optional<uint8_t> set_thread(const uint64_t* row) noexcept;

    enum class Added { to_entry, as_new_entry, table_full };
    /// Fills in the key's callers. When the table is full: flush, then add again.
    [[nodiscard]] Added add(Stack stack, EntryKey key, const Cost& cost) noexcept;

    /// Writes the batch as a SamplesField message.
    void encode(Message& message) const noexcept;
    /// Starts the next batch, once this one is stored.
    void next_batch() noexcept;
    /// This batch's samples of CPU time, and what they weigh.
    [[nodiscard]] Cost cpu_samples() const noexcept;

    [[nodiscard]] LiveTable& table() const noexcept { return *table_; }
    [[nodiscard]] bool is_empty() const noexcept { return commit_.entries == 0 && commit_.threads == 0; }
    [[nodiscard]] const Commit& extent() const noexcept { return commit_; }

private:
    static constexpr size_t kNodeIndexSize = 2 * LiveTable::kNodes;
    static constexpr size_t kEntryIndexSize = 2048;

    bool find_callers(Stack stack, uint16_t& node) noexcept;
    bool find_node(uint16_t parent, Frame frame, uint16_t& node) noexcept;
    void replace_row(uint64_t* place, uint64_t redo_row, size_t words) noexcept;
    void publish() noexcept;
    void encode_thread(Message& message, const uint64_t* row) const noexcept;

    LiveTable* table_;
    Commit commit_;
    uint32_t number_;
    uint64_t batch_;
    uint16_t flushed_nodes_;
    bool out_of_nodes_;
    /// The previous stack from its root down, since the next one mostly starts the same way.
    bool path_whole_;
    uint16_t path_length_;
    uint16_t path_nodes_[Stack::kMaxFrames];
    Frame path_frames_[Stack::kMaxFrames];
    uint16_t entry_index_[kEntryIndexSize];  ///< An entry's number plus one.
    uint16_t node_index_[kNodeIndexSize];
};

}  // namespace strobo::format
