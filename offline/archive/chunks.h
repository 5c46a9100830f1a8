#pragma once
// An archive is a header and a row of chunks. Each chunk says what it holds and has checksums of its own, so that a
// reader takes only those that it needs, and damage costs only those that it hits. docs/reference/format.md has the
// layout.

#include <istream>
#include <span>
#include <string>

#include "offline/profile/profile.h"
#include "runtime/safe/format/schema.h"

namespace strobo::archive {

/// Both headers are frames that zstd skips, so that `zstd -t` can test the file.
struct ArchiveHeader {
    uint32_t frame_magic = 0x184d2a50;
    uint32_t frame_size = 8;
    char name[6] = {'s', 't', 'r', 'o', 'b', 'o'};
    uint16_t version = format::kVersion;
};

enum class ChunkKind : uint32_t {
    summary = 1,      ///< The profile without its costs. It comes first, and once more at the end.
    totals = 2,       ///< The costs of some processes, summed over time and addresses.
    details = 3,      ///< The same costs in full.
    report = 4,       ///< A large job's default report. It comes last, and offline/stored_report reads it.
    json_report = 5,  ///< The same as JSON.
};

struct ChunkHeader {
    static constexpr uint32_t kMagic = 0x184d2a51;

    uint32_t frame_magic = kMagic;
    uint32_t frame_size = 24;
    ChunkKind kind{};
    uint32_t first_thread = 0, threads = 0;
    uint32_t check = 0;
    uint64_t stored_size = 0;  ///< Of the zstd frame that follows.

    [[nodiscard]] uint32_t expected_check() const;
};
static_assert(sizeof(ChunkHeader) == 32);

/// A list for each of several threads.
using ThreadCosts = std::vector<std::vector<profile::Cost>>;

/// One zstd frame.
std::string compress_costs(const ThreadCosts& costs);
/// Throws records::Damage, but does not check the costs themselves.
ThreadCosts decompress_costs(std::string frame);

std::string archive_header();
/// Completes the header, and puts the zstd frame after it.
std::string chunk_of(ChunkHeader header, const std::string& frame);
std::string summary_chunk(const profile::Profile& profile);

/// Makes the two chunks of a group of threads. Any thread may call it.
class CostChunker {
public:
    /// `first_nodes_alike` is what the function of that name gives for the run.
    CostChunker(std::vector<profile::NodeId> first_nodes_alike, std::vector<profile::Metric> metrics)
        : alike_(std::move(first_nodes_alike)), metrics_(std::move(metrics)) {}

    [[nodiscard]] std::string chunks(uint32_t first_thread, ThreadCosts costs) const;

private:
    std::vector<profile::NodeId> alike_;
    std::vector<profile::Metric> metrics_;
};

/// Divides the processes of one host, which have these numbers of costs, among chunks. Returns each group's size.
std::vector<size_t> group_processes(std::span<const size_t> costs);

struct ChunkPlace {
    ChunkHeader header;
    uint64_t start = 0;  ///< Of its zstd frame.
};

struct FoundChunks {
    std::vector<ChunkPlace> chunks;
    bool has_stray_bytes = false;
};

/// Finds the chunks whose headers are intact, whatever lies between them. It reads only the headers of a sound file.
FoundChunks find_chunks(std::istream& file);

}  // namespace strobo::archive
