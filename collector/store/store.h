#pragma once
// The way of tables and records into the profile. All of it is signal-safe. Unless it says otherwise, it is for whoever
// holds the writer's role: see writer.h.

#include "collector/store/pending_blobs.h"

namespace strobo::collector {

/// Times here count from the process's start.
constexpr Nanoseconds kNever = INT64_MAX;

/// How long samples that a kill would lose may wait in memory, in a process of that age. It leaves time for the write
/// within the promise of 2 s or 2% of the run, and after an hour it is more than a minute.
constexpr Nanoseconds longest_wait_in_memory(Nanoseconds age) noexcept {
    return std::max(1250 * kMillisecond, age / 50 - 500 * kMillisecond);
}
constexpr Nanoseconds kPromisedLoss = 2 * kSecond;

/// Any thread: there is now something unwritten. Gives when the writer should see to it, or kNever if it knows.
Nanoseconds note_unwritten(Nanoseconds now) noexcept;
/// Any thread: a sample found no table.
void count_dropped_sample(Nanoseconds weight) noexcept;
void count_dropped_thread() noexcept;
/// Any thread: whether a kill now would lose something that is waiting for its time to be written.
bool unwritten_is_at_risk() noexcept;
/// Any thread: whether this process has added to the file, or has something to add.
bool has_anything_to_say() noexcept;

/// Writes the record that starts the process. Returns 0 or an errno.
int open_store(const FileAccess& access) noexcept;
/// Does what is due, and gives when more will be.
Nanoseconds store_what_is_due(const FileAccess& access) noexcept;
/// Makes room in the tables, without the rest.
void store_sealed_tables(const FileAccess& access) noexcept;
/// While the files can still be reached: puts tables in the live file, and writes the records.
void prepare_to_lose_access(const FileAccess& access) noexcept;

PendingBlobs& pending_blobs() noexcept;

struct Finish {
    format::Ending ending;
    std::string_view reason;  ///< Why sampling stops.
    std::string_view note;    ///< For the report's header; may be empty, as may the next.
    std::string_view loss;
    Nanoseconds began_at_cpu;  ///< On the finishing thread's clock, which `tid` names.
    int tid;
    uint8_t exit_status;
    uint32_t broken_pipes;
};
/// Writes everything, and the record that ends the process. Returns 0, or why part of the profile is lost.
int close_store(const FileAccess& access, const Finish& finish) noexcept;
/// The process goes on after all.
void reopen_store(const FileAccess& access) noexcept;

/// In a forked child, which starts afresh.
void forget_store() noexcept;

}  // namespace strobo::collector
