#include "offline/archive/archive.h"

#include <cstring>

#include "offline/archive/format1.h"
#include "offline/archive/transfer.h"
#include "offline/archive/validation.h"

namespace strobo::archive {
namespace {

/// A frame that zstd skips, so that `zstd -t` can test the file.
struct ArchiveHeader {
    uint32_t frame_magic = 0x184d2a50;
    uint32_t frame_size = 8;
    char name[6] = {'s', 't', 'r', 'o', 'b', 'o'};
    uint16_t version = format::kVersion;
};

}  // namespace

std::string pack(const profile::Profile& profile) {
    const ArchiveHeader header;
    std::string bytes = compress([&](std::streambuf& content) {
        Writer archive(content, kArchiveFlags);
        save_profile(archive, profile);
    });
    return std::move(bytes.insert(0, reinterpret_cast<const char*>(&header), sizeof header));
}

profile::Profile unpack(std::istream& file) {
    const ArchiveHeader expected;
    ArchiveHeader header;
    if (!file.read(reinterpret_cast<char*>(&header), sizeof header) ||
        std::memcmp(&header, &expected, offsetof(ArchiveHeader, version)) != 0 || header.version == 0) {
        throw NotAnArchive();
    }
    if (header.version > format::kVersion) throw records::NewerFormat(header.version);
    profile::Profile profile;
    try {
        decompress(file, [&](std::streambuf& content) {
            Reader archive(content, kArchiveFlags);
            if (header.version == 1) {
                profile = load_format1(archive);
            } else {
                load_profile(archive, profile);
            }
        });
    } catch (const boost::archive::archive_exception&) {
        throw records::Damage("its content is corrupt");
    }
    validate(profile);
    return profile;
}

}  // namespace strobo::archive
