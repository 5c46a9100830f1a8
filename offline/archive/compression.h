#pragma once

#include <cstdint>
#include <functional>
#include <istream>
#include <string>

namespace strobo::archive {

constexpr uint64_t kMaxContentBytes = uint64_t{16} << 30;

/// One zstd frame, with its size and a checksum, of what `write` writes.
std::string compress(const std::function<void(std::streambuf&)>& write);

/// Lets `read` read the frame's content. Throws records::Damage unless the
/// frame is intact, within the limit and read to its end.
void decompress(std::istream& frame, const std::function<void(std::streambuf&)>& read);

}  // namespace strobo::archive
