#pragma once
// The blocking calls that a process's threads are in, as they lie in memory and in the live file. A thread that hangs
// can't say so afterwards, so it writes its row before each call. All of it is signal-safe.

#include "runtime/safe/format/live_table.h"

namespace strobo::format {

struct WaitRow {
    static constexpr size_t kMostFrames = 57;

    /// 0 while the thread is in no call. It also tells the row from one that another process left in this place.
    uint64_t check;
    uint64_t serial, tid, start, cpu;  ///< As in ThreadField.
    uint64_t since;
    uint32_t frame_count;
    uint8_t whole, parked;
    uint16_t openmp;
    Frame frames[kMostFrames];

    [[nodiscard]] constexpr uint64_t expected_check(uint64_t process) const noexcept {
        uint64_t sum = process;
        const auto add = [&](uint64_t word) { sum = std::rotl((sum ^ word) * 0x9e3779b97f4a7c15, 29); };
        for (const uint64_t word :
             {serial, tid, start, cpu, since, uint64_t{frame_count} << 32 | parked << 16 | whole << 8 | openmp})
            add(word);
        for (size_t i = 0; i < frame_count && i < kMostFrames; ++i) add(frames[i].bits);
        return sum | 1;
    }
    /// False too for a row that is being written.
    [[nodiscard]] constexpr bool is_open(uint64_t process) const noexcept {
        return frame_count - 1 < kMostFrames && check == expected_check(process);
    }
};

/// It takes the place of one LiveTable in the live file.
struct WaitBoard {
    static constexpr uint32_t kMagic = 0x57525453;  // "STRW"
    static constexpr size_t kRows = 128;

    uint32_t magic;
    uint64_t unused;
    uint64_t owner[2];  ///< check, process
    char padding[64 * 1024 - 32];
    /// On pages of their own, whatever the size of a page, so that they can be unmapped before the place is given up.
    WaitRow rows[kRows];
};
static_assert(sizeof(WaitBoard) == sizeof(LiveTable));

}  // namespace strobo::format
