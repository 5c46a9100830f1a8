#include "offline/export/page/packer.h"

#include <zlib.h>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <new>
#include <nlohmann/json.hpp>
#include <vector>

namespace strobo::exports::page {

Json Packer::add(std::span<const int64_t> numbers) {
    const size_t offset = bytes_.size();
    for (const int64_t number : numbers) {
        uint64_t rest = static_cast<uint64_t>(number) << 1 ^ static_cast<uint64_t>(number >> 63);
        for (; rest >= 0x80; rest >>= 7) bytes_ += static_cast<char>(rest | 0x80);
        bytes_ += static_cast<char>(rest);
    }
    return Json::array({offset, numbers.size()});
}

std::string Packer::text() const {
    uLongf size = compressBound(bytes_.size());
    std::vector<Bytef> deflated(size);
    if (compress(deflated.data(), &size, reinterpret_cast<const Bytef*>(bytes_.data()), bytes_.size()) != Z_OK)
        throw std::bad_alloc();
    namespace iterators = boost::archive::iterators;
    using Base64 = iterators::base64_from_binary<iterators::transform_width<const Bytef*, 6, 8>>;
    return {Base64(deflated.data()), Base64(deflated.data() + size)};
}

}  // namespace strobo::exports::page
