#include "offline/records/live_file.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <span>
#include <tuple>

#include "runtime/safe/format/wait_board.h"

namespace strobo::records {
namespace {

using format::LiveTable;

/// Takes what is intact from a copy of a table.
class TableCopy {
public:
    explicit TableCopy(const LiveTable& table) : table_(table), commit_(std::bit_cast<format::Commit>(table.commit)) {}

    struct Content : LiveTables {
        uint64_t process = 0;
        bool damaged = false;
    };

    Content read(uint32_t place) {
        const bool is_unused = table_.magic == 0 && commit_.entries == 0 && commit_.threads == 0;
        if (is_unused || table_.magic == LiveTable::kFreeMagic) return {};
        if (table_.magic == format::WaitBoard::kMagic) return read_board();
        // A table that moves into the file gets its magic last, when all the rest is valid.
        const bool is_known =
            (table_.magic == LiveTable::kMagic || table_.magic == 0) && table_.version <= format::kVersion;
        const bool has_owner = holds(table_.owner);
        if (!is_known || !has_sound_extent() || has_owner == is_format_1()) return {{}, 0, true};
        content_.process = table_.owner[1];
        const uint32_t number = has_owner ? static_cast<uint32_t>(table_.owner[2]) : place;
        Batch& batch = content_.batches.emplace_back(Batch{number, commit_.batch});
        read_nodes(batch);
        const std::vector<std::optional<uint8_t>> threads = read_threads(batch);
        for (size_t i = 0; i < commit_.entries; ++i) read_entry(i, threads, batch);
        read_last_words();
        return std::move(content_);
    }

private:
    /// A row that is being written tells of no wait, and is no damage.
    Content read_board() {
        const auto board = std::make_unique<format::WaitBoard>();
        std::memcpy(static_cast<void*>(board.get()), &table_, sizeof *board);
        if (!holds(board->owner)) return {{}, 0, true};
        content_.process = board->owner[1];
        for (const format::WaitRow& row : board->rows) {
            if (!row.is_open(content_.process)) continue;
            const Thread thread{.serial = row.serial,
                                .tid = static_cast<int>(row.tid),
                                .start = static_cast<double>(row.start),
                                .last_seen = static_cast<double>(row.since),
                                .cpu = static_cast<double>(row.cpu)};
            content_.waits.push_back({thread,
                                      static_cast<format::OpenMpState>(row.openmp & 3),
                                      row.whole != 0,
                                      {row.frames, row.frames + row.frame_count},
                                      row.parked != 0});
        }
        return std::move(content_);
    }

    [[nodiscard]] bool is_format_1() const { return table_.version == 1; }
    /// How many words a thread's row has fewer than today.
    [[nodiscard]] size_t missing_thread_words() const {
        return is_format_1() ? format::thread_first_event - format::thread_calibrated_overhead : 0;
    }
    [[nodiscard]] size_t thread_words() const {
        return format::thread_words(table_.event_count) - missing_thread_words();
    }

    [[nodiscard]] bool has_sound_extent() const {
        return commit_.check == commit_.expected_check() && table_.event_count <= format::kMaxEvents &&
               commit_.nodes >= format::kFirstNode && commit_.nodes <= LiveTable::kNodes &&
               commit_.entries <= table_.entry_capacity() &&
               commit_.threads <= std::min(LiveTable::kThreads, LiveTable::kThreadWords / thread_words());
    }

    /// Whether a row that is all zero until it is needed has been written.
    bool holds(std::span<const uint64_t> row) {
        if (std::ranges::all_of(row, [](uint64_t word) { return word == 0; })) return false;
        const bool whole = row[0] == format::row_check(row.data(), row.size());
        content_.damaged |= !whole;
        return whole;
    }

    /// Null if neither the row nor its redo copy is whole. The words up to `key_end` never change in a row.
    const uint64_t* whole_row(const uint64_t* row, size_t words, uint64_t redo_row, size_t key_end) {
        if (row[0] == format::row_check(row, words)) return row;
        const uint64_t* redo = table_.redo;
        if (table_.redo_row == redo_row && redo[0] == format::row_check(redo, words) &&
            std::equal(row + 1, row + key_end, redo + 1)) {
            return redo;
        }
        content_.damaged = true;
        return nullptr;
    }

    void read_nodes(Batch& batch) {
        for (uint32_t id = format::kFirstNode; id < commit_.nodes; ++id) {
            const format::LiveNode& node = table_.nodes[id];
            const bool whole = node.check == node.expected_check() && node.parent < id;
            content_.damaged |= !whole;
            batch.nodes.push_back({node.frame, whole ? node.parent : Node::kLostParent});
        }
    }

    [[nodiscard]] Thread thread_in(const uint64_t* row) const {
        using enum format::ThreadWord;
        const auto amount = [&](size_t word) { return static_cast<double>(row[word]); };
        const auto* name = reinterpret_cast<const char*>(row + thread_name);
        Thread thread{.serial = row[thread_serial],
                      .tid = static_cast<int>(row[thread_tid]),
                      .name = {name, strnlen(name, 2 * sizeof *row)},
                      .start = amount(thread_start),
                      .last_seen = amount(thread_last_seen),
                      .cpu = amount(thread_cpu),
                      .overhead = amount(thread_overhead),
                      .flags = static_cast<uint32_t>(row[thread_flags])};
        if (row[thread_openmp_number] != 0) thread.openmp_number = row[thread_openmp_number] - 1;
        if (!is_format_1()) {
            thread.calibrated_overhead = amount(thread_calibrated_overhead);
            thread.doubtful_cpu = amount(thread_doubtful_cpu);
            thread.sleeps = amount(thread_sleeps);
            thread.scatter = amount(thread_scatter);
            thread.process_cpu = amount(thread_process_cpu);
            if (row[thread_queued] != 0) thread.queued = amount(thread_queued) - 1;
            if (row[thread_children_cpu] != 0) thread.children_cpu = amount(thread_children_cpu) - 1;
            const std::array words{row[thread_allowed_cpus], row[thread_allowed_cpus + 1]};
            for (const format::CpuRange range : std::bit_cast<std::array<format::CpuRange, 4>>(words)) {
                if (range.count != 0) thread.allowed_cpus.push_back(range);
            }
        }
        for (const uint64_t* event = row + thread_first_event - missing_thread_words();
             thread.events.size() < table_.event_count; event += 2) {
            thread.events.push_back({static_cast<double>(static_cast<int64_t>(event[0])),
                                     static_cast<uint32_t>(event[1] & 0xff), static_cast<double>(event[1] >> 8) / 1e6});
        }
        return thread;
    }

    /// Each row's place in the batch.
    std::vector<std::optional<uint8_t>> read_threads(Batch& batch) {
        const size_t words = thread_words();
        std::vector<std::optional<uint8_t>> places(LiveTable::kThreads);
        for (size_t i = 0; i < commit_.threads; ++i) {
            const uint64_t* row =
                whole_row(table_.threads + i * words, words, LiveTable::kRedoThread + i, format::thread_tid);
            if (row == nullptr) continue;
            places[i] = batch.threads.size();
            batch.threads.push_back(thread_in(row));
        }
        return places;
    }

    void read_entry(size_t number, const std::vector<std::optional<uint8_t>>& threads, Batch& batch) {
        using enum format::EntryWord;
        const size_t words = format::entry_words(table_.event_count);
        const uint64_t* row = whole_row(table_.entries + number * words, words, number, entry_samples);
        if (row == nullptr) return;
        const auto key = std::bit_cast<format::EntryKey>(row[entry_key]);
        const auto measure = static_cast<uint8_t>(key.measure);
        if (!threads[key.thread] || key.slice > format::Slices::kLast || !Entry::is_stored_measure(measure)) {
            content_.damaged = true;
            return;
        }
        const auto amount = [&](size_t word) { return static_cast<double>(static_cast<int64_t>(row[word])); };
        Entry entry{{row[entry_frame]},  amount(entry_value), key.callers, static_cast<uint32_t>(row[entry_samples]),
                    key.slice,           key.region,          measure,     static_cast<format::OpenMpState>(key.openmp),
                    *threads[key.thread]};
        batch.entries.push_back(entry);
        for (size_t event = 0; event < table_.event_count; ++event) {
            entry.measure = static_cast<uint8_t>(Entry::kDelta + event);
            entry.value = amount(entry_first_delta + event);
            if (entry.value != 0) batch.entries.push_back(entry);
        }
    }

    void read_last_words() {
        if (const auto& lost = table_.lost; holds(lost)) {
            content_.loss = {lost[1], static_cast<double>(lost[2]), static_cast<int>(lost[3])};
        }
        if (const auto& end = table_.end; holds(end) && end[1] <= static_cast<uint64_t>(format::Ending::stopped)) {
            content_.end = {static_cast<format::Ending>(end[1]),
                            static_cast<double>(end[2]),
                            static_cast<double>(end[3]),
                            {.error = static_cast<int>(end[4])}};
        }
    }

    const LiveTable& table_;
    format::Commit commit_;
    Content content_;
};

/// Reads one place of a file that threads may be writing to.
class PlaceReader {
public:
    PlaceReader(std::istream& file, uint32_t place) : file_(file), place_(place) {}

    /// Nothing at the end of the file. A copy can look damaged because it was made while a row changed, so damage is
    /// believed only if the next copy is the same, byte for byte.
    std::optional<TableCopy::Content> read(LiveTable& table, LiveTable& earlier) {
        constexpr int kMostCopies = 10'000;
        for (int copies = 1;; ++copies) {
            const Copy copy = copy_to(table);
            if (copy == Copy::past_the_end) return std::nullopt;
            if (copy == Copy::of_two_batches && copies < kMostCopies) continue;
            TableCopy::Content content = TableCopy(table).read(place_);
            const bool stands_still = copies > 1 && std::memcmp(&table, &earlier, sizeof table) == 0;
            if (!content.damaged || stands_still || copies >= kMostCopies) return content;
            earlier = table;
        }
    }

private:
    enum class Copy : uint8_t { past_the_end, of_one_batch, of_two_batches };

    /// The head is read first, so that the rest is no older than its commit. It is read again afterwards, since the
    /// table may have been flushed, or its place given to another process.
    Copy copy_to(LiveTable& table) {
        constexpr size_t kHeadEnd = offsetof(LiveTable, entries);
        table = {};
        if (read_part(table, 0, kHeadEnd) == 0) return Copy::past_the_end;
        const auto identity = [&] {
            return std::tuple(table.magic, std::bit_cast<format::Commit>(table.commit).batch,
                              std::to_array(table.owner));
        };
        const auto before = identity();
        const uint64_t commit = table.commit;
        read_part(table, kHeadEnd, sizeof table);
        read_part(table, 0, kHeadEnd);
        const bool is_same = identity() == before;
        table.commit = commit;
        return is_same ? Copy::of_one_batch : Copy::of_two_batches;
    }

    size_t read_part(LiveTable& table, size_t from, size_t to) {
        file_.clear();
        file_.seekg(static_cast<std::streamoff>(place_ * sizeof table + from));
        file_.read(reinterpret_cast<char*>(&table) + from, static_cast<std::streamsize>(to - from));
        return static_cast<size_t>(file_.gcount());
    }

    std::istream& file_;
    uint32_t place_;
};

}  // namespace

LiveFile read_live_file(std::istream& file) {
    LiveFile live;
    const auto table = std::make_unique<LiveTable>();
    const auto earlier = std::make_unique<LiveTable>();
    for (uint32_t place = 0; auto copy = PlaceReader(file, place).read(*table, *earlier); ++place) {
        TableCopy::Content& content = *copy;
        live.damaged |= content.damaged;
        for (OpenWait& wait : content.waits) live.processes[content.process].waits.push_back(std::move(wait));
        if (content.batches.empty()) continue;
        LiveTables& own = live.processes[content.process];
        own.loss.samples += content.loss.samples;
        own.loss.cpu += content.loss.cpu;
        if (content.loss.error != 0) own.loss.error = content.loss.error;
        if (content.end) own.end = content.end;
        own.batches.push_back(std::move(content.batches.front()));
    }
    file.clear();
    live.whole_tables = static_cast<uint64_t>(file.seekg(0, std::ios::end).tellg()) / sizeof *table;
    return live;
}

}  // namespace strobo::records
