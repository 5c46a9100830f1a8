#pragma once
// Plain mutation never gets past a checksum, so these fuzzers mostly change what lies behind one and then renew it.

#include <zstd.h>

#include <cstdint>
#include <memory>
#include <string>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace strobo::test {

inline std::string text_of(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

/// A zstd frame with its content mutated. A frame that can't be read counts as empty.
inline std::string mutated_frame(std::string_view frame, bool keep_size) {
    constexpr size_t kMostBytes = size_t{64} * 1024;
    static std::string content(kMostBytes, '\0');
    size_t size = ZSTD_decompress(content.data(), kMostBytes, frame.data(), frame.size());
    if (ZSTD_isError(size) != 0) size = 0;
    const size_t limit = keep_size && size > 0 ? size : kMostBytes;
    const size_t mutated = LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(content.data()), size, limit);

    static const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::string result(ZSTD_compressBound(limit), '\0');
    result.resize(
        ZSTD_compress2(context.get(), result.data(), result.size(), content.data(), keep_size ? limit : mutated));
    return result;
}

/// Makes `input` libFuzzer's next one, and returns its size.
inline size_t hand_back(const std::string& input, uint8_t* data, size_t max_size) {
    return input.copy(reinterpret_cast<char*>(data), max_size);
}

}  // namespace strobo::test
