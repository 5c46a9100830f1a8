#include "runtime/safe/format/blob.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <algorithm>
#include <cstring>

namespace strobo::format {
namespace {

/// Returns the frame's size, or more than the room.
size_t compress(std::string_view message, Compressor& compressor, std::span<char> room) noexcept {
    ZSTD_CCtx* context = ZSTD_initStaticCCtx(compressor.memory, sizeof compressor.memory);
    if (context == nullptr) return SIZE_MAX;
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, 15);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, 12);
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    const size_t stored = ZSTD_compress2(context, room.data(), room.size(), message.data(), message.size());
    return ZSTD_isError(stored) != 0 ? SIZE_MAX : stored;
}

}  // namespace

size_t make_blob(BlobKind kind, uint64_t process, std::string_view message, Compressor& compressor,
                 std::span<char> room) noexcept {
    constexpr size_t kWorthCompressing = 512;
    if (room.size() < kBlobHeadBytes) return 0;
    const std::span<char> content = room.subspan(kBlobHeadBytes);
    BlobOwner owner{process, message.size() < kWorthCompressing ? Encoding::plain : Encoding::zstd, 0};
    const size_t stored = owner.encoding == Encoding::zstd ? compress(message, compressor, content) : message.size();
    if (stored > content.size()) return 0;
    if (owner.encoding == Encoding::plain) std::copy_n(message.data(), stored, content.data());
    owner.check = owner.expected_check(message);
    BlobHeader header{BlobHeader::kMagic, kVersion, kind, static_cast<uint32_t>(stored), 0};
    header.check = header.expected_check();
    std::memcpy(room.data(), &header, sizeof header);
    std::memcpy(room.data() + sizeof header, &owner, sizeof owner);
    return kBlobHeadBytes + stored;
}

}  // namespace strobo::format
