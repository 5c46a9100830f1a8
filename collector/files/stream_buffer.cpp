#include "collector/files/stream_buffer.h"

namespace strobo::collector {
namespace {

using Buffer = StreamBuffer;

/// Linux moves no more in one call.
constexpr int64_t kLargestTransfer = 0x7ffff000;

Transfer in_unknown_calls(int64_t bytes) noexcept { return {1, bytes, format::LabelKind::file_calls_unknown}; }

bool has_gained(int flag, const Buffer& before, const Buffer& after) noexcept {
    return after.has(flag) && !before.has(flag);
}

Transfer writes_of(int64_t bytes, const Buffer& before, const Buffer& after, Pieces pieces) noexcept {
    // glibc writes around a smaller buffer, and gathers this much of a printf to a stream that has none.
    constexpr int64_t kSmallBuffer = 128;
    if (bytes > kLargestTransfer) return in_unknown_calls(bytes);
    if (pieces == Pieces::character && bytes <= after.capacity) return {1, bytes};
    if (after.has(Buffer::kLineBuffered)) return in_unknown_calls(bytes);
    if (pieces == Pieces::one) {
        // It fills the buffer and writes that, and then writes the whole blocks of the remainder directly.
        const int64_t through_buffer = before.unwritten + before.room;
        return {through_buffer > 0 && bytes > through_buffer ? 2 : 1, bytes};
    }
    const bool is_one_buffer = after.capacity >= kSmallBuffer && bytes <= after.capacity;
    return is_one_buffer ? Transfer{1, bytes} : in_unknown_calls(bytes);
}

Transfer reads_of(int64_t bytes, const Buffer& before, const Buffer& after) noexcept {
    if (has_gained(Buffer::kHasFailed, before, after)) return kUnknownTransfer;
    const bool has_met_end = has_gained(Buffer::kAtEnd, before, after);
    if (bytes <= 0) return {has_met_end ? 1 : 0, 0};
    // A pipe can give its bytes in any number of reads.
    return bytes == after.filled && !has_met_end ? Transfer{1, bytes} : in_unknown_calls(bytes);
}

/// A stream writes out its buffer before it reads or seeks.
Transfer flushed_on_the_way(const Buffer& before, const Buffer& after) noexcept {
    return flushed(before.unwritten - after.unwritten, has_gained(Buffer::kHasFailed, before, after));
}

}  // namespace

Transfer flushed(int64_t bytes, bool has_failed) noexcept {
    if (bytes <= 0) return {};
    return has_failed ? kUnknownTransfer : Transfer{1, bytes};
}

StreamTransfers after_output(const Buffer& before, const Buffer& after, int64_t given, Pieces pieces) noexcept {
    const int64_t bytes = before.unwritten + given - after.unwritten;
    if (given >= 0 && bytes <= 0) return {};
    // A write that fails can have got any part through, and libc drops the rest.
    if (given < 0 || after.has(Buffer::kHasFailed)) return {.out = kUnknownTransfer};
    return {.out = writes_of(bytes, before, after, pieces)};
}

StreamTransfers after_input(const Buffer& before, const Buffer& after, int64_t taken) noexcept {
    return {reads_of(taken + after.unread - before.unread, before, after), flushed_on_the_way(before, after)};
}

StreamTransfers after_scan(const Buffer& before, const Buffer& after, std::optional<int64_t> advance) noexcept {
    const Transfer out = flushed_on_the_way(before, after);
    if (advance) return {reads_of(*advance, before, after), out};
    // The end of the file empties the buffer, and so hides whether there was a read just before it.
    if (has_gained(Buffer::kAtEnd, before, after)) {
        const bool had_last_block = before.filled > 0 && before.filled < before.capacity && before.unread > 0;
        return {had_last_block ? Transfer{1, 0} : kUnknownTransfer, out};
    }
    const bool has_refilled = before.unread == 0 || after.unread > before.unread || after.filled != before.filled;
    return {reads_of(has_refilled ? after.filled : 0, before, after), out};
}

StreamTransfers after_seek(const Buffer& before, const Buffer& after, bool is_relative) noexcept {
    // Past the file's end, libc's read for a seek falls short, and it throws away what it has got.
    const bool is_past_end = after.filled == 0 && after.offset > 0 && after.capacity > 0 &&
                             after.offset % after.capacity != 0 && !after.has(Buffer::kCannotRead) &&
                             !(is_relative && before.offset < 0);
    if (is_past_end) return {kUnknownTransfer, flushed_on_the_way(before, after)};
    // libc reads the block around the new place, unless that is in the buffer already. The buffer's end is not.
    const bool has_kept_buffer = after.offset == before.offset && after.filled == before.filled && after.unread > 0;
    const bool has_read = after.filled > 0 && after.offset >= 0 && !has_kept_buffer;
    return {has_read ? Transfer{1, after.filled} : Transfer{}, flushed_on_the_way(before, after)};
}

}  // namespace strobo::collector
