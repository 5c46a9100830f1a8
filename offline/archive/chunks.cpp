#include "offline/archive/chunks.h"

#include <sstream>

#include "offline/archive/transfer.h"
#include "offline/profile/builder.h"
#include "offline/records/id_index.h"

namespace strobo::archive {
namespace {

template <typename Header>
std::string bytes_of(const Header& header) {
    return {reinterpret_cast<const char*>(&header), sizeof header};
}

std::optional<ChunkHeader> header_at(std::istream& file, uint64_t offset) {
    ChunkHeader header;
    file.clear();
    file.seekg(static_cast<std::streamoff>(offset));
    const bool is_whole = !file.read(reinterpret_cast<char*>(&header), sizeof header).fail();
    if (!is_whole || header.frame_magic != ChunkHeader::kMagic || header.check != header.expected_check()) return {};
    return header;
}

/// The offset of the first intact header from `offset` on, or else `size`.
uint64_t next_header(std::istream& file, uint64_t offset, uint64_t size) {
    const std::string magic = bytes_of(ChunkHeader::kMagic);
    std::string window(size_t{64} * 1024, '\0');
    for (; offset < size; offset += window.size() - magic.size()) {
        file.clear();
        file.seekg(static_cast<std::streamoff>(offset));
        const std::string_view bytes(window.data(), file.read(window.data(), std::ssize(window)).gcount());
        for (size_t at = 0; (at = bytes.find(magic, at)) != std::string_view::npos; ++at) {
            if (header_at(file, offset + at)) return offset + at;
        }
    }
    return size;
}

}  // namespace

uint32_t ChunkHeader::expected_check() const {
    using records::hash_of_pair;
    const uint64_t what =
        hash_of_pair(uint64_t{frame_size} << 32 | static_cast<uint32_t>(kind), uint64_t{first_thread} << 32 | threads);
    return hash_of_pair(what ^ what >> 32, stored_size) >> 32;
}

std::string compress_costs(const ThreadCosts& costs) {
    CostLists lists;
    for (const std::vector<profile::Cost>& own : costs) {
        lists.lengths.push_back(own.size());
        lists.costs.insert(lists.costs.end(), own.begin(), own.end());
    }
    return compress([&](std::streambuf& content) {
        Writer archive(content, kArchiveFlags);
        save_costs(archive, lists);
    });
}

ThreadCosts decompress_costs(std::string frame) {
    CostLists lists;
    std::istringstream stream(std::move(frame));
    decompress(stream, [&](std::streambuf& content) {
        Reader archive(content, kArchiveFlags);
        load_costs(archive, lists);
    });
    ThreadCosts costs;
    std::span<const profile::Cost> rest = lists.costs;
    for (const uint64_t length : lists.lengths) {
        if (length > rest.size()) throw records::Damage("a thread's costs are incomplete");
        costs.emplace_back(rest.begin(), rest.begin() + static_cast<ptrdiff_t>(length));
        rest = rest.subspan(length);
    }
    return costs;
}

std::string archive_header() { return bytes_of(ArchiveHeader()); }

std::string chunk_of(ChunkHeader header, const std::string& frame) {
    header.stored_size = frame.size();
    header.check = header.expected_check();
    return bytes_of(header) + frame;
}

std::string summary_chunk(const profile::Profile& profile) {
    return chunk_of({.kind = ChunkKind::summary}, compress([&](std::streambuf& content) {
                        Writer archive(content, kArchiveFlags);
                        save_profile(archive, profile);
                    }));
}

std::string CostChunker::chunks(uint32_t first_thread, ThreadCosts costs) const {
    ChunkHeader header{
        .kind = ChunkKind::details, .first_thread = first_thread, .threads = static_cast<uint32_t>(costs.size())};
    const std::string details = chunk_of(header, compress_costs(costs));
    for (std::vector<profile::Cost>& own : costs) {
        for (profile::Cost& cost : own) {
            if (cost.node < alike_.size()) cost.node = alike_[cost.node];
            if (metrics_.at(cost.metric).combine != profile::Combine::peak) cost.slice = 0;
        }
        profile::compact(own);
    }
    header.kind = ChunkKind::totals;
    return chunk_of(header, compress_costs(costs)) + details;
}

std::vector<size_t> group_processes(std::span<const size_t> costs) {
    // A chunk for each process would slow down the reading of a large job, and one for each host would lose much.
    constexpr size_t kChunksOfHost = 8;
    constexpr size_t kEnoughCosts = size_t{1} << 17;
    const size_t most_processes = (costs.size() + kChunksOfHost - 1) / kChunksOfHost;
    std::vector<size_t> groups;
    size_t in_group = 0;
    for (const size_t own : costs) {
        if (groups.empty() || groups.back() == most_processes || in_group >= kEnoughCosts) {
            groups.push_back(0);
            in_group = 0;
        }
        ++groups.back();
        in_group += own;
    }
    return groups;
}

FoundChunks find_chunks(std::istream& file) {
    file.clear();
    const auto size = static_cast<uint64_t>(std::max<std::streamoff>(file.seekg(0, std::ios::end).tellg(), 0));
    FoundChunks found;
    // Where bytes have been lost, the next header lies inside what the last one claims.
    uint64_t searched = sizeof(ArchiveHeader);
    for (uint64_t offset = searched; offset < size;) {
        const auto header = header_at(file, offset);
        if (header) searched = offset + sizeof(ChunkHeader);
        if (header && header->stored_size <= size - searched) {
            found.chunks.push_back({*header, searched});
            offset = searched + header->stored_size;
        } else {
            found.has_stray_bytes = true;
            offset = next_header(file, searched, size);
        }
    }
    return found;
}

}  // namespace strobo::archive
