#pragma once
// Where threads post the blocking call that they are in, so that a job that hangs can be told where. A board starts in
// plain memory. The writer copies it to the live file, or where there is none, into a blob with each flush.
// All of it is signal-safe.

#include <atomic>

#include "collector/store/pending_blobs.h"
#include "runtime/safe/format/wait_board.h"

namespace strobo::collector {

/// Zeroed memory is an empty one. Each row is written by one thread, with signals in any state.
struct Board {
    std::atomic<format::WaitBoard*> live;
    std::atomic<bool> wants_live_file, was_tried;
    format::WaitRow rows[format::WaitBoard::kRows];

    /// Follows each change of a row.
    void publish(size_t row) noexcept;
    void close(size_t row) noexcept {
        rows[row].check = 0;
        if (format::WaitBoard* board = live) board->rows[row].check = 0;
    }
};

/// The board of the thread slot with that number. Null if there is no memory.
Board* board_of_slot(uint32_t slot) noexcept;

/// These three are for whoever holds the writer's role. The last is true if a place was given up.
void move_boards_to_live_file(const FileAccess& access) noexcept;
bool store_open_waits(PendingBlobs& pending) noexcept;
bool take_boards_from_live_file() noexcept;

/// In a forked child, which has no copy of them.
void forget_boards() noexcept;

}  // namespace strobo::collector
