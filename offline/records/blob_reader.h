#pragma once

#include <istream>
#include <optional>
#include <string>
#include <string_view>

#include "offline/records/records.h"

namespace strobo::records {

/// Finds the intact blobs of a file, one at a time, whatever lies between them.
class BlobReader {
public:
    struct Blob {
        format::BlobKind kind;
        uint64_t process;          ///< 0 in format 1, where a file has only one.
        std::string_view message;  ///< Valid while the reader lives, until the calling thread next reads a blob.
    };

    explicit BlobReader(std::istream& file) : file_(file) {}

    /// Throws NewerFormat.
    std::optional<Blob> next();

    /// Why bytes were passed over, and the offset of the first; empty if none were.
    [[nodiscard]] const std::string& damage() const { return damage_; }
    /// Whether the file ends inside a blob, as it does while one is being written.
    [[nodiscard]] bool ends_inside_blob() const { return cut_; }
    /// That blob's kind, if its header is whole.
    [[nodiscard]] std::optional<format::BlobKind> cut_kind() const { return cut_kind_; }

private:
    /// Fewer bytes at the end of the file.
    std::string_view peek(size_t size);
    void pass_over(std::string_view reason);

    std::istream& file_;
    std::string window_;
    size_t used_ = 0;            ///< Of the window.
    uint64_t window_start_ = 0;  ///< In the file.
    std::string damage_;
    bool cut_ = false;
    std::optional<format::BlobKind> cut_kind_;
};

}  // namespace strobo::records
