#include "offline/archive/compression.h"

#include <zstd.h>

#include <boost/archive/archive_exception.hpp>
#include <memory>
#include <sstream>
#include <vector>

#include "offline/records/records.h"

namespace strobo::archive {
namespace {

using records::Damage;

constexpr size_t kBufferBytes = size_t{128} * 1024;

/// An archive can have a hundred thousand small frames, so each thread keeps what it needs for them.
struct Workspace {
    std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
    std::vector<char> stored = std::vector<char>(kBufferBytes), content = std::vector<char>(kBufferBytes);
};

Workspace& own_workspace() {
    thread_local Workspace workspace;
    if (!workspace.context) throw std::bad_alloc();
    return workspace;
}

class Decompressor : public std::streambuf {
public:
    explicit Decompressor(std::istream& frame) : frame_(frame) {
        ZSTD_DCtx_reset(context_, ZSTD_reset_session_only);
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
            const size_t pending = ZSTD_decompressStream(context_, &output, &input_);
            if (ZSTD_isError(pending) != 0) throw Damage("its content is corrupt");
            ended_ = pending == 0;
            if (!ended_ && output.pos == 0 && input_.size == 0) throw Damage("it is cut short");
        }
        setg(content_.data(), content_.data(), content_.data() + output.pos);
        return output.pos > 0 ? traits_type::to_int_type(content_[0]) : traits_type::eof();
    }

    std::istream& frame_;
    ZSTD_DCtx* context_ = own_workspace().context.get();
    std::vector<char>& stored_ = own_workspace().stored;
    std::vector<char>& content_ = own_workspace().content;
    ZSTD_inBuffer input_{};
    bool ended_ = false;
};

}  // namespace

std::string compress(const std::function<void(std::streambuf&)>& write) {
    std::stringbuf buffer;
    write(buffer);
    const std::string_view content = buffer.view();
    if (content.size() > kMaxContentBytes)
        throw std::runtime_error("a part of the profile is above an archive's limit of 16 GiB.");

    thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    if (!context) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::string frame(ZSTD_compressBound(content.size()), '\0');
    const size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(), content.data(), content.size());
    if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
    return frame.substr(0, size);
}

void decompress(std::istream& frame, const std::function<void(std::streambuf&)>& read) {
    Decompressor decompressor(frame);
    try {
        read(decompressor);
    } catch (const boost::archive::archive_exception&) {
        throw Damage("its content is corrupt");
    }
    // This also reaches the checksum.
    if (decompressor.sgetc() != std::streambuf::traits_type::eof()) throw Damage("its content is corrupt");
}

}  // namespace strobo::archive
