#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

namespace strobo::pack {

/// Keeps pieces of data until they are wanted again: the first in memory, and the rest in a nameless file in $TMPDIR.
/// Any thread may call it.
class Spool {
public:
    explicit Spool(size_t bytes_in_memory = size_t{32} << 20) : room_(bytes_in_memory) {}
    Spool(const Spool&) = delete;
    Spool& operator=(const Spool&) = delete;
    ~Spool();

    /// Returns the piece's number. Throws if there is no room for it.
    size_t put(std::string bytes);
    std::string get(size_t number);

private:
    struct Piece {
        std::string kept;
        uint64_t offset = 0, size = 0;  ///< In the file, unless it is kept.
    };

    std::mutex mutex_;
    std::vector<Piece> pieces_;
    size_t room_;
    int descriptor_ = -1;
    uint64_t file_size_ = 0;
};

}  // namespace strobo::pack
