#include "offline/archive/compression.h"

#include <zstd.h>

#include <memory>
#include <vector>

#include "offline/records/records.h"

namespace strobo::archive {
namespace {

using records::Damage;

constexpr size_t kBufferBytes = size_t{128} * 1024;

/// Boost writes with `sputn` alone.
class Measurer : public std::streambuf {
public:
    uint64_t size = 0;

private:
    std::streamsize xsputn(const char*, std::streamsize count) override {
        size += count;
        return count;
    }
};

class Compressor : public std::streambuf {
public:
    explicit Compressor(uint64_t size) {
        if (!context_) throw std::bad_alloc();
        ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
        ZSTD_CCtx_setPledgedSrcSize(context_.get(), size);
    }

    std::string finish() {
        while (step({}, ZSTD_e_end) > 0) {
        }
        return std::move(frame_);
    }

private:
    std::streamsize xsputn(const char* bytes, std::streamsize count) override {
        step({bytes, static_cast<size_t>(count), 0}, ZSTD_e_continue);
        return count;
    }

    size_t step(ZSTD_inBuffer input, ZSTD_EndDirective directive) {
        size_t pending = 0;
        do {
            ZSTD_outBuffer output{buffer_.data(), buffer_.size(), 0};
            pending = ZSTD_compressStream2(context_.get(), &output, &input, directive);
            if (ZSTD_isError(pending) != 0) throw std::runtime_error(ZSTD_getErrorName(pending));
            frame_.append(buffer_.data(), output.pos);
        } while (input.pos < input.size);
        return pending;
    }

    std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
    std::vector<char> buffer_ = std::vector<char>(kBufferBytes);
    std::string frame_;
};

class Decompressor : public std::streambuf {
public:
    explicit Decompressor(std::istream& frame) : frame_(frame) {
        if (!context_) throw std::bad_alloc();
        refill();
        const uint64_t size = ZSTD_getFrameContentSize(input_.src, input_.size);
        if (size >= ZSTD_CONTENTSIZE_ERROR || !records::has_checksum(stored_.data()))
            throw Damage("its header is corrupt");
        if (size > kMaxContentBytes) throw Damage("it is above the limit of 16 GiB");
    }

private:
    void refill() {
        frame_.read(stored_.data(), static_cast<std::streamsize>(stored_.size()));
        input_ = {stored_.data(), static_cast<size_t>(frame_.gcount()), 0};
    }

    int_type underflow() override {
        ZSTD_outBuffer output{content_.data(), content_.size(), 0};
        while (output.pos == 0 && !ended_) {
            if (input_.pos == input_.size) refill();
            const size_t pending = ZSTD_decompressStream(context_.get(), &output, &input_);
            if (ZSTD_isError(pending) != 0) throw Damage("its content is corrupt");
            ended_ = pending == 0;
            if (!ended_ && output.pos == 0 && input_.size == 0) throw Damage("it is cut short");
        }
        setg(content_.data(), content_.data(), content_.data() + output.pos);
        return output.pos > 0 ? traits_type::to_int_type(content_[0]) : traits_type::eof();
    }

    std::istream& frame_;
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
    std::vector<char> stored_ = std::vector<char>(kBufferBytes), content_ = std::vector<char>(kBufferBytes);
    ZSTD_inBuffer input_{};
    bool ended_ = false;
};

}  // namespace

std::string compress(const std::function<void(std::streambuf&)>& write) {
    Measurer measurer;
    write(measurer);
    if (measurer.size > kMaxContentBytes)
        throw std::runtime_error("the profile is above an archive's limit of 16 GiB.");
    Compressor compressor(measurer.size);
    write(compressor);
    return compressor.finish();
}

void decompress(std::istream& frame, const std::function<void(std::streambuf&)>& read) {
    Decompressor decompressor(frame);
    read(decompressor);
    // This also reaches the checksum.
    if (decompressor.sgetc() != std::streambuf::traits_type::eof()) throw Damage("its content is corrupt");
}

}  // namespace strobo::archive
