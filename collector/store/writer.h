#pragma once
// The writer is the only part of the collector that waits for a file system while the program runs. It is a thread that
// is started when there is work, and ends when there is none, so a program that counts its threads seldom meets it.
// Where a kill would lose samples, as on a network file system, it stays until they are written.
//
// The writer's role is held by one thread at a time: that one, or a thread of the program's that has a WriterHold.
// All of it is signal-safe. Times count from the process's start.

#include "collector/system/clocks.h"
#include "collector/system/contexts.h"

namespace strobo::collector {

/// Work that must not hold up a sampled thread, and is no part of the store. The writer calls it on each round.
using Chore = void (*)(const FileAccess& access) noexcept;
inline constinit Chore slow_chore = nullptr;

/// Asks for the writer at `time` or later. It comes with the next call of `wake_writer_if_due` after that.
void want_writer(Nanoseconds time) noexcept;
/// Asks for it at once, for something that was added to a journal.
void want_writer_for_records() noexcept;
/// The caller has all signals blocked, and no table borrowed. Where no thread can be had, it does the work itself.
/// False if it was not due.
bool wake_writer_if_due(const OwnStack& context, Nanoseconds now) noexcept;
/// Both of those, on a stack of the collector's. A program that hands over figures may count on their surviving a kill,
/// so on a local disk this waits for them to be written, though for 50 ms at most.
void send_records_to_writer() noexcept;

/// A program with one thread can tell a second from its own. On a local disk the writer is mostly done in a moment, so
/// the last thread gives it up to 2 ms.
void let_writer_finish_unseen() noexcept;

/// Whether the writer's thread is there, and only waiting for its time.
bool writer_is_idle() noexcept;
/// Whether any thread has its role, and is not waiting for its time.
bool writer_is_at_work() noexcept;

/// Takes the writer's role, once its thread has finished what it is doing and is gone. The thread that has a hold may
/// take another, as a signal handler does that interrupts it. Call it with signals as the program has them.
class WriterHold {
public:
    WriterHold() noexcept;
    ~WriterHold();
    WriterHold(const WriterHold&) = delete;
    WriterHold& operator=(const WriterHold&) = delete;

    /// False if another thread has kept the role for too long without writing, or for good.
    explicit operator bool() const noexcept { return taken_; }
    /// The role is never given back: the profile is finished.
    void keep_for_good() const noexcept;

private:
    bool taken_ = false;
};

/// While one lives, other threads wait for the hold however long the file system takes.
struct Writing {
    Writing() noexcept;
    ~Writing();
    Writing(const Writing&) = delete;
    Writing& operator=(const Writing&) = delete;
};

/// In a forked child, which has no such thread.
void forget_writer() noexcept;

}  // namespace strobo::collector
