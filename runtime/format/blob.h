#pragma once

#include <span>
#include <string_view>

#include "runtime/format/schema.h"

namespace strobo::format {

/// The largest message that the collector writes.
constexpr size_t kMaxMessageBytes = size_t{256} * 1024;

/// Everything that making a blob needs. Only the pages in use become resident.
struct BlobWorkspace {
    alignas(64) char compressor[768 * 1024];
    char message[kMaxMessageBytes];
    char blob[sizeof(BlobHeader) + kMaxMessageBytes + kMaxMessageBytes / 128];
};

/// The header and the compressed message, held in `workspace`; empty if it does not fit. Signal-safe.
std::string_view make_blob(BlobKind kind, std::string_view message, BlobWorkspace& workspace) noexcept;

}  // namespace strobo::format
