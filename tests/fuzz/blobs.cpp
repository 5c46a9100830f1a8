// An input is a .blobs file.

#include <cstring>
#include <vector>

#include "tests/fuzz/mutation.h"
#include "tests/fuzz/read_process.h"

using strobo::format::BlobHeader;
using strobo::format::BlobOwner;
using namespace strobo::test;

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
    std::string file = text_of(data, size);
    std::vector<size_t> starts;
    for (size_t at = 0; (at = file.find("STRB", at)) < size && at + sizeof(BlobHeader) <= size; ++at)
        starts.push_back(at);
    if (starts.empty() || seed % 16 == 0) return LLVMFuzzerMutate(data, size, max_size);

    const size_t start = starts[seed / 256 % starts.size()];
    BlobHeader header{};
    std::memcpy(&header, data + start, sizeof header);
    // Format 1 has no owner, and its content is always a zstd frame.
    BlobOwner owner{};
    const size_t owner_size = header.version > 1 && start + sizeof header + sizeof owner <= size ? sizeof owner : 0;
    std::memcpy(&owner, data + start + sizeof header, owner_size);
    const std::string old_frame = file.substr(start + sizeof header + owner_size, header.stored_size);
    std::string frame = old_frame;
    if (owner.encoding == strobo::format::Encoding::plain) {
        frame.resize(old_frame.size() + 64);
        frame.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(frame.data()), old_frame.size(), frame.size()));
    } else {
        frame = mutated_frame(old_frame, (seed & 16) != 0);
    }
    owner.check = owner.expected_check(frame);
    if (seed % 16 == 1) header.kind = static_cast<strobo::format::BlobKind>(seed / 16 % 10);
    header.stored_size = frame.size();
    header.check = header.expected_check();
    // Now and then the old blob stays as well.
    file.replace(start, seed % 16 < 3 ? 0 : sizeof header + owner_size + old_frame.size(),
                 text_of(reinterpret_cast<uint8_t*>(&header), sizeof header) +
                     text_of(reinterpret_cast<uint8_t*>(&owner), owner_size) + frame);
    return hand_back(file, data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    read_process(text_of(data, size), nullptr);
    return 0;
}
