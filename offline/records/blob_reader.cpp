#include "offline/records/blob_reader.h"

#include <fmt/core.h>
#include <zstd.h>

#include <cstring>
#include <memory>
#include <tuple>
#include <utility>

namespace strobo::records {
namespace {

using format::BlobHeader;

constexpr std::string_view kBlobMagic = "STRB";

std::string_view decompress_blob(std::string_view stored) {
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    thread_local std::string message;
    if (!context) throw std::bad_alloc();
    const uint64_t size = ZSTD_getFrameContentSize(stored.data(), stored.size());
    if (size >= ZSTD_CONTENTSIZE_ERROR || !has_checksum(stored.data())) throw Damage("a blob is corrupt");
    if (size > kMaxBlobBytes) throw Damage("a blob is above the limit of 4 MiB");
    message.resize(size);
    if (ZSTD_decompressDCtx(context.get(), message.data(), size, stored.data(), stored.size()) != size) {
        throw Damage("a blob is corrupt");
    }
    return message;
}

format::BlobOwner owner_in(std::string_view blob, std::string_view content) {
    format::BlobOwner owner{};
    std::memcpy(&owner, blob.data() + sizeof(BlobHeader), sizeof owner);
    if (owner.check != owner.expected_check(content)) throw Damage("a blob is corrupt");
    return owner;
}

bool holds_header(std::string_view bytes) {
    for (size_t at = 0; (at = bytes.find(kBlobMagic, at)) != std::string_view::npos; ++at) {
        BlobHeader header{};
        if (bytes.size() - at < sizeof header) break;
        std::memcpy(&header, bytes.data() + at, sizeof header);
        if (header.check == header.expected_check()) return true;
    }
    return false;
}

}  // namespace

std::string_view BlobReader::Blob::message() const {
    return encoding == format::Encoding::plain ? content : decompress_blob(content);
}

NewerFormat::NewerFormat(unsigned version)
    : runtime_error(fmt::format("it has format {}, and this strobo reads up to format {}. Use a newer strobo.", version,
                                format::kVersion)) {}

std::string_view BlobReader::peek(size_t size) {
    constexpr size_t kReadAhead = size_t{64} * 1024;
    if (window_.size() - used_ < size && file_) {
        window_.erase(0, used_);
        window_start_ += std::exchange(used_, 0);
        const size_t had = window_.size();
        window_.resize(size + kReadAhead);
        file_.read(window_.data() + had, static_cast<std::streamsize>(window_.size() - had));
        window_.resize(had + file_.gcount());
    }
    return std::string_view(window_).substr(used_, size);
}

void BlobReader::pass_over(std::string_view reason, size_t claimed_size) {
    if (!passed_) passed_ = {std::string(reason), window_start_ + used_, claimed_size};
    used_ = std::min(window_.find(kBlobMagic[0], used_ + 1), window_.size());
}

void BlobReader::judge_passed_bytes(bool blob_follows) {
    if (!passed_) return;
    if (blob_follows && window_start_ + used_ < passed_->start + passed_->claimed_size) {
        has_short_write_ = true;
    } else if (damage_.empty()) {
        damage_ = fmt::format("{} at byte {}", passed_->reason, passed_->start);
    }
    passed_.reset();
}

std::optional<BlobReader::Blob> BlobReader::next() {
    for (std::string_view bytes; !(bytes = peek(sizeof(BlobHeader))).empty();) {
        if (bytes.size() < sizeof(BlobHeader)) {
            cut_ = true;
            break;
        }
        size_t claimed_size = 0;
        BlobHeader header{};
        std::memcpy(&header, bytes.data(), sizeof header);
        try {
            if (header.magic != BlobHeader::kMagic || header.check != header.expected_check()) {
                pass_over("no blob starts", bytes.front() == kBlobMagic.front() ? sizeof header : 0);
                continue;
            }
            judge_passed_bytes(true);
            if (header.version > format::kVersion) throw NewerFormat(header.version);
            if (header.stored_size > kMaxBlobBytes) throw Damage("a blob is above the limit of 4 MiB");
            const size_t head = sizeof header + (header.version > 1 ? sizeof(format::BlobOwner) : 0);
            claimed_size = head + header.stored_size;
            // A write that a kill or a full disk cut short can have whole blobs after it.
            bytes = peek(claimed_size + sizeof header - 1);
            const bool overlaps_another = holds_header(bytes.substr(1));
            if (bytes.size() < claimed_size) {
                if (overlaps_another) throw Damage("a blob is cut");
                cut_ = true;
                cut_kind_ = header.kind;
                return {};
            }
            const std::string_view content = bytes.substr(head, header.stored_size);
            const format::BlobOwner owner = header.version > 1 ? owner_in(bytes, content) : format::BlobOwner{};
            const uint64_t start = window_start_ + used_;
            const Blob blob{header.kind, owner.process, owner.encoding, start, start + head, content};
            if (overlaps_another) std::ignore = blob.message();
            used_ += claimed_size;
            return blob;
        } catch (const Damage& damage) {
            pass_over(damage.what(), claimed_size);
        }
    }
    judge_passed_bytes(false);
    return {};
}

}  // namespace strobo::records
