#pragma once
// A histogram as it lies in memory and in the live file, which is a row of the tables of one host's processes.
// A kill can stop the writer between any two stores, so every part carries a check and `commit` says what is valid.
// All of it is signal-safe.

#include <cstddef>
#include <cstdint>

#include "runtime/safe/format/schema.h"

namespace strobo::format {

struct LiveNode {
    Frame frame;
    uint32_t parent;
    uint32_t check;

    [[nodiscard]] constexpr uint32_t expected_check() const noexcept {
        return static_cast<uint32_t>((frame.bits * 0x9e3779b97f4a7c15 + parent + 1) * 0xd6e8feb86659fd93 >> 32);
    }
};

/// The second word of an entry's key.
struct EntryKey {
    uint16_t callers;
    uint16_t slice;
    uint16_t region;
    Measure measure;
    uint8_t thread : 6;
    uint8_t openmp : 2;
};
static_assert(sizeof(EntryKey) == sizeof(uint64_t));

/// Entries and threads are rows of 64-bit words, the first of which checks the rest.
enum EntryWord : size_t {
    entry_check = 0,
    entry_frame = 1,
    entry_key = 2,
    entry_samples = 3,
    entry_value = 4,
    entry_first_delta = 5,
};

enum ThreadWord : size_t {
    thread_check = 0,
    thread_serial = 1,
    thread_tid = 2,
    thread_name = 3,           ///< Two words.
    thread_openmp_number = 5,  ///< Plus one; 0 for none.
    thread_start = 6,
    thread_last_seen = 7,
    thread_cpu = 8,
    thread_overhead = 9,
    thread_flags = 10,
    thread_calibrated_overhead = 11,  ///< Format 1 lacks the words from this one to the events.
    thread_doubtful_cpu = 12,
    thread_queued = 13,        ///< Plus one; 0 if it was not read.
    thread_allowed_cpus = 14,  ///< Two words: up to four CpuRanges, and then zeros.
    thread_children_cpu = 16,  ///< Plus one, likewise.
    thread_sleeps = 17,
    thread_scatter = 18,
    thread_process_cpu = 19,
    thread_first_event = 20,  ///< Two words an event: its total, then its share << 8 | its status.
};

constexpr size_t entry_words(size_t events) noexcept { return entry_first_delta + events; }
constexpr size_t thread_words(size_t events) noexcept { return thread_first_event + 2 * events; }

constexpr uint64_t row_check(const uint64_t* row, size_t words) noexcept {
    uint64_t check = words;
    for (size_t i = 1; i < words; ++i) check = std::rotl((check ^ row[i]) * 0x9e3779b97f4a7c15, 29);
    return check;
}

/// Fills in a row that is written whole, and its check.
template <size_t kWords>
constexpr void set_row(uint64_t (&row)[kWords], const uint64_t (&words)[kWords - 1]) noexcept {
    for (size_t i = 1; i < kWords; ++i) row[i] = words[i - 1];
    row[0] = row_check(row, kWords);
}

/// How much of the table is valid. It is replaced by a single store.
struct Commit {
    uint16_t nodes;  ///< The next node's id.
    uint16_t entries;
    uint8_t threads;
    uint8_t check;
    /// The low bits of the batch that this content will be flushed as. If that blob exists, the content is stale.
    uint16_t batch;

    [[nodiscard]] constexpr uint8_t expected_check() const noexcept {
        uint64_t fields = uint64_t{batch} << 40 | uint64_t{threads} << 32 | uint64_t{entries} << 16 | nodes;
        uint8_t sum = 0x5a;
        for (; fields != 0; fields >>= 8) sum ^= static_cast<uint8_t>(fields);
        return sum;
    }
};
static_assert(sizeof(Commit) == sizeof(uint64_t));

struct LiveTable {
    static constexpr uint32_t kMagic = 0x4c525453;      // "STRL"
    static constexpr uint32_t kFreeMagic = 0x46525453;  // "STRF": its process is done with it.
    static constexpr size_t kNodes = 4096;
    static constexpr size_t kThreads = 64;
    static constexpr size_t kThreadWords = 1024;
    static constexpr size_t kEntryWords = 7 * 1024 - 128;

    uint32_t magic;  ///< 0 in a table that was never used.
    uint16_t version;
    uint16_t event_count;
    uint64_t commit;  ///< A Commit.
    /// A row is written here before it is changed in place, so a row with a bad check is recovered from this copy if
    /// `redo_row` names it: entry N as N, thread N as `kRedoThread` + N.
    static constexpr uint64_t kRedoThread = 1 << 16;
    uint64_t redo_row;
    /// A row of what the process dropped because no table could be flushed; all zero if nothing was.
    uint64_t lost[4];  ///< check, samples, nanoseconds, errno
    uint64_t redo[113];
    /// A row for a process whose end could not be written as a blob; otherwise all zero.
    uint64_t end[5];  ///< check, Ending, time, CPU clock, errno
    /// A row that says whose table it is. In format 1 it is all zero: a table's number was its place in the file.
    uint64_t owner[3];  ///< check, process, the table's number in that process
    uint64_t entries[kEntryWords];
    uint64_t threads[kThreadWords];
    LiveNode nodes[kNodes];  ///< Indexed by id; the roots' places are unused.

    [[nodiscard]] constexpr size_t entry_capacity() const noexcept { return kEntryWords / entry_words(event_count); }
    [[nodiscard]] constexpr size_t thread_capacity() const noexcept {
        const size_t fit = kThreadWords / thread_words(event_count);
        return fit < kThreads ? fit : kThreads;
    }
};
static_assert(thread_words(kMaxEvents) <= sizeof LiveTable::redo / sizeof(uint64_t));
// A multiple of every page size, since each table is mapped by itself.
static_assert(sizeof(LiveTable) == 128 * 1024);

}  // namespace strobo::format
