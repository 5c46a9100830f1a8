#pragma once
// The reads and writes that libc makes for a FILE pass no wrapper. But they follow from the stream's buffer before and
// after a call, and from the bytes that the call has taken or given. glibc's header declares the fields that this
// reads, since the inline getc and putc of every old binary use them. Nothing here changes a stream.

#include <cstdint>
#include <cstdio>
#include <optional>

#include "collector/files/file_calls.h"

namespace strobo::collector {

/// What a stream's buffer holds at one moment.
struct StreamBuffer {
    /// glibc's flags, which only its private headers still name.
    static constexpr int kCannotRead = 0x4, kCannotWrite = 0x8, kAtEnd = 0x10, kHasFailed = 0x20, kInBackup = 0x100,
                         kLineBuffered = 0x200, kIsWriting = 0x800, kIsFileBuffer = 0x2000, kCallerLocks = 0x8000;

    int flags;
    int64_t capacity;
    int64_t unwritten, room;
    int64_t unread;
    int64_t filled;  ///< By the last read.
    int64_t offset;  ///< Of the descriptor, or -1 where libc doesn't keep it.

    explicit StreamBuffer(const FILE& stream) noexcept
        : flags(stream._flags),
          capacity(stream._IO_buf_end - stream._IO_buf_base),
          unwritten(stream._IO_write_ptr - stream._IO_write_base),
          room(std::max<int64_t>(stream._IO_write_end - stream._IO_write_ptr, 0)),
          unread(has(kIsWriting) ? 0 : stream._IO_read_end - stream._IO_read_ptr),
          filled(has(kIsWriting) ? 0 : stream._IO_read_end - stream._IO_buf_base),
          offset(stream._offset) {
        // After an ungetc the stream can be reading from a second buffer, with the first set aside.
        if (!has(kInBackup)) return;
        unread += stream._IO_save_end - stream._IO_save_base;
        filled = stream._IO_save_end - stream._IO_buf_base;
    }

    [[nodiscard]] bool has(int any_flags) const noexcept { return (flags & any_flags) != 0; }
};

/// False for a stream in memory, and for one with functions of the program's own.
inline bool has_descriptor(const FILE* stream) noexcept {
    return stream != nullptr && (stream->_flags & StreamBuffer::kIsFileBuffer) != 0 && stream->_fileno >= 0;
}
inline bool is_wide(const FILE& stream) noexcept { return stream._mode > 0; }

/// No transfer has no calls.
struct StreamTransfers {
    Transfer in, out;
};

/// There was at least one call, and nothing more is known.
constexpr Transfer kUnknownTransfer{1, 0, format::LabelKind::file_bytes_unknown};

/// How a call hands its bytes to the buffer.
enum class Pieces : uint8_t { character, one, several };

/// `given` is negative if the call has failed.
StreamTransfers after_output(const StreamBuffer& before, const StreamBuffer& after, int64_t given,
                             Pieces pieces) noexcept;
StreamTransfers after_input(const StreamBuffer& before, const StreamBuffer& after, int64_t taken) noexcept;
/// For scanf, which doesn't say how much it took. `advance` is that of the descriptor's offset, if it was measured.
StreamTransfers after_scan(const StreamBuffer& before, const StreamBuffer& after,
                           std::optional<int64_t> advance) noexcept;
/// `is_relative` to the present place.
StreamTransfers after_seek(const StreamBuffer& before, const StreamBuffer& after, bool is_relative) noexcept;
/// For a call that writes out the buffer and nothing more.
Transfer flushed(int64_t bytes, bool has_failed) noexcept;

}  // namespace strobo::collector
