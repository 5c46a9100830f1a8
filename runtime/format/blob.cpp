#include "runtime/format/blob.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <cstring>

namespace strobo::format {

std::string_view make_blob(BlobKind kind, std::string_view message, BlobWorkspace& workspace) noexcept {
    ZSTD_CCtx* context = ZSTD_initStaticCCtx(workspace.compressor, sizeof workspace.compressor);
    if (context == nullptr) return {};
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, 15);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, 12);
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    const size_t stored = ZSTD_compress2(context, workspace.blob + sizeof(BlobHeader),
                                         sizeof workspace.blob - sizeof(BlobHeader), message.data(), message.size());
    if (ZSTD_isError(stored) != 0) return {};
    BlobHeader header{BlobHeader::kMagic, kVersion, kind, static_cast<uint32_t>(stored), 0};
    header.check = header.expected_check();
    std::memcpy(workspace.blob, &header, sizeof header);
    return {workspace.blob, sizeof header + stored};
}

}  // namespace strobo::format
