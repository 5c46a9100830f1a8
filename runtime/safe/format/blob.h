#pragma once

#include <span>
#include <string_view>

#include "runtime/safe/format/schema.h"

namespace strobo::format {

/// The largest message that the collector writes.
constexpr size_t kMaxMessageBytes = size_t{256} * 1024;

constexpr size_t kBlobHeadBytes = sizeof(BlobHeader) + sizeof(BlobOwner);
constexpr size_t kMaxWrittenBlobBytes = kBlobHeadBytes + kMaxMessageBytes + kMaxMessageBytes / 128;

/// zstd's memory. Only the pages in use become resident.
struct Compressor {
    alignas(64) char memory[768 * 1024];
};

/// Writes a whole blob at the start of `room`, and returns its size; 0 if it does not fit. Signal-safe.
size_t make_blob(BlobKind kind, uint64_t process, std::string_view message, Compressor& compressor,
                 std::span<char> room) noexcept;

}  // namespace strobo::format
