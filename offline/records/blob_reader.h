#pragma once

#include <istream>
#include <optional>
#include <string>
#include <string_view>

#include "offline/records/records.h"

namespace strobo::records {

/// Finds the blobs of a file, one at a time, whatever lies between them. Compressed content is checked only when it is
/// unpacked, unless another blob may start inside it.
class BlobReader {
public:
    struct Blob {
        format::BlobKind kind;
        uint64_t process;  ///< 0 in format 1, where a file has only one.
        format::Encoding encoding;
        uint64_t start;  ///< In the file, of the blob's header.
        uint64_t content_start;
        std::string_view content;  ///< As stored. Valid until the next blob is read.

        /// Valid while the content is, until the calling thread next calls this. Throws Damage.
        [[nodiscard]] std::string_view message() const;
    };

    explicit BlobReader(std::istream& file) : file_(file) {}

    /// Throws NewerFormat.
    std::optional<Blob> next();

    /// Why bytes were passed over, and the offset of the first; empty if none were.
    [[nodiscard]] const std::string& damage() const { return damage_; }
    /// Whether a blob starts inside another, as after a write that a full disk or a kill cut short. That is no damage.
    [[nodiscard]] bool has_short_write() const { return has_short_write_; }
    /// Whether the file ends inside a blob, as it does while one is being written.
    [[nodiscard]] bool ends_inside_blob() const { return cut_; }
    /// That blob's kind, if its header is whole.
    [[nodiscard]] std::optional<format::BlobKind> cut_kind() const { return cut_kind_; }

private:
    /// Fewer bytes at the end of the file.
    std::string_view peek(size_t size);
    void pass_over(std::string_view reason, size_t claimed_size);
    void judge_passed_bytes(bool blob_follows);

    /// The first fault since the last intact header.
    struct Passed {
        std::string reason;
        uint64_t start;
        size_t claimed_size;  ///< Of the blob that seemed to start there.
    };

    std::istream& file_;
    std::string window_;
    size_t used_ = 0;            ///< Of the window.
    uint64_t window_start_ = 0;  ///< In the file.
    std::string damage_;
    std::optional<Passed> passed_;
    bool has_short_write_ = false;
    bool cut_ = false;
    std::optional<format::BlobKind> cut_kind_;
};

}  // namespace strobo::records
