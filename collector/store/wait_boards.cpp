#include "collector/store/wait_boards.h"

#include <sys/mman.h>

#include "collector/store/live_file.h"
#include "collector/system/own_memory.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

using format::WaitBoard;
using format::WaitRow;

constexpr size_t kMostBoards = 256;

std::atomic<Board*> made_boards[kMostBoards];
std::atomic<uint32_t> boards_reached;
bool last_blob_had_waits;

template <typename Visit>
void for_each_board(Visit visit) noexcept {
    for (Board* board : std::span(made_boards, boards_reached.load())) {
        if (board != nullptr) visit(*board);
    }
}

void copy_row(const WaitRow& from, WaitRow& to) noexcept {
    const size_t frames = std::min<size_t>(from.frame_count, WaitRow::kMostFrames);
    std::memcpy(static_cast<void*>(&to), &from, offsetof(WaitRow, frames) + frames * sizeof *from.frames);
}

/// The row's thread may write both copies meanwhile, and it writes the one in memory first.
void copy_until_settled(const WaitRow& from, WaitRow& to) noexcept {
    constexpr int kMostTries = 10;
    for (int tries = 0; tries < kMostTries; ++tries) {
        const uint64_t check = from.check;
        copy_row(from, to);
        std::atomic_thread_fence(std::memory_order_seq_cst);
        if (from.check == check) return;
    }
    // A thread that is as busy as that will soon post another.
    to.check = 0;
}

void encode_wait(const WaitRow& row, format::Message& message) noexcept {
    using enum format::OpenWaitField;
    message.number(serial, row.serial);
    message.number(tid, row.tid);
    message.number(start, row.start);
    message.number(cpu, row.cpu);
    message.number(since, row.since);
    message.number(openmp, row.openmp);
    message.number(whole, row.whole);
    if (row.parked != 0) message.number(parked, 1);
    message.column(frame, row.frame_count, [&](size_t i) { return row.frames[i].bits; });
}

}  // namespace

void Board::publish(size_t row) noexcept {
    if (WaitBoard* board = live) copy_row(rows[row], board->rows[row]);
}

Board* board_of_slot(uint32_t slot) noexcept {
    const uint32_t number = slot / WaitBoard::kRows;
    if (number >= kMostBoards) return nullptr;
    // The loser of a race leaves its pages mapped and untouched.
    if (Board* none = nullptr; made_boards[number] == nullptr)
        made_boards[number].compare_exchange_strong(none, map_own<Board>(InChild::absent));
    for (uint32_t reached = boards_reached; reached <= number;)
        boards_reached.compare_exchange_weak(reached, number + 1);
    return made_boards[number];
}

void move_boards_to_live_file(const FileAccess& access) noexcept {
    for_each_board([&](Board& board) {
        if (!board.wants_live_file || board.was_tried.exchange(true)) return;
        auto* live = reinterpret_cast<WaitBoard*>(take_live_place(access));
        if (live == nullptr) return;
        format::set_row(live->owner, {this_process.key});
        board.live = live;
        for (size_t row = 0; row < WaitBoard::kRows; ++row) {
            if (board.rows[row].check != 0) copy_until_settled(board.rows[row], live->rows[row]);
        }
        std::atomic_ref(live->magic).store(WaitBoard::kMagic, std::memory_order_release);
    });
}

bool store_open_waits(PendingBlobs& pending) noexcept {
    bool has_waits = false;
    for_each_board([&](const Board& board) {
        has_waits = has_waits || std::ranges::any_of(board.rows, [](const WaitRow& row) { return row.check != 0; });
    });
    if (!has_waits && !last_blob_had_waits) return true;
    return pending.add(format::BlobKind::open_waits, [&](format::Message& message) {
        last_blob_had_waits = has_waits;
        for_each_board([&](const Board& board) {
            for (const WaitRow& changing : board.rows) {
                if (changing.check == 0 || message.bytes().size() > format::kMaxMessageBytes - 1024) continue;
                WaitRow row;
                copy_row(changing, row);
                if (row.is_open(this_process.key))
                    message.nested(format::OpenWaitsField::wait, [&] { encode_wait(row, message); });
            }
        });
    });
}

bool take_boards_from_live_file() noexcept {
    bool left = false;
    for_each_board([&](Board& board) {
        WaitBoard* live = board.live.exchange(nullptr);
        board.was_tried = board.wants_live_file = false;
        // A thread may be about to write its row, and by then another process may have the place.
        if (live == nullptr || call_failed(raw_call(SYS_mmap, live->rows, sizeof live->rows, PROT_READ | PROT_WRITE,
                                                    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)))
            return;
        std::atomic_ref(live->magic).store(format::LiveTable::kFreeMagic, std::memory_order_release);
        unmap_unlisted(live, offsetof(WaitBoard, rows));
        left = true;
    });
    return left;
}

void forget_boards() noexcept {
    std::fill_n(made_boards, boards_reached.exchange(0), nullptr);
    last_blob_had_waits = false;
}

}  // namespace strobo::collector
