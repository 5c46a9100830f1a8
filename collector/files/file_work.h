#pragma once

#include <array>

#include "runtime/safe/format/amounts.h"

namespace strobo::collector {

/// Every process measures these.
constexpr uint64_t kAmountsOfFiles = (format::bit_of(format::Amount::syncs) << 1) - 1;

/// Reads, bytes read, writes and bytes written: what /proc/PID/io counts too. An Amount's number indexes it.
using IoFigures = std::array<int64_t, 4>;

enum class Direction : uint8_t {
    in = static_cast<uint8_t>(format::Amount::reads),
    out = static_cast<uint8_t>(format::Amount::writes),
};

constexpr void add_to(IoFigures& figures, Direction direction, int64_t calls, int64_t bytes) noexcept {
    figures[static_cast<size_t>(direction)] += calls;
    figures[static_cast<size_t>(direction) + 1] += bytes;
}

/// Descriptors that have no path are of one of these kinds, which have the first numbers among the labels of files.
enum class Channel : uint8_t { pipes, sockets, others };
constexpr size_t kChannels = 3;

/// What the threads that have had one slot have done with descriptors. Zeroed memory is valid to start.
struct FileWork {
    uintptr_t labelled_at;  ///< The stack pointer of the call that last gave the thread a label.
    /// Threads pass each other messages through channels far too often to look at the stack each time.
    std::array<IoFigures, kChannels> on_channels;
    IoFigures on_files;
    std::array<IoFigures, kChannels> recorded_on_channels;
};

}  // namespace strobo::collector
