#include "offline/archive/archive.h"

#include <fmt/core.h>

#include <cstring>
#include <map>
#include <sstream>

#include "offline/archive/format1.h"
#include "offline/archive/lost_processes.h"
#include "offline/archive/transfer.h"
#include "offline/profile/builder.h"

namespace strobo::archive {

ArchiveReader::ArchiveReader(std::istream& file) : file_(file) {
    const ArchiveHeader expected;
    ArchiveHeader header;
    const bool has_header = file.read(reinterpret_cast<char*>(&header), sizeof header) &&
                            std::memcmp(&header, &expected, offsetof(ArchiveHeader, version)) == 0 &&
                            header.version != 0;
    if (!has_header) throw NotAnArchive();
    if (header.version > format::kVersion) throw records::NewerFormat(header.version);
    if (header.version == 1) {
        decompress(file, [&](std::streambuf& content) {
            Reader archive(content, kArchiveFlags);
            profile_ = load_format1(archive);
        });
        validate(profile_);
        return;
    }
    has_chunks_ = true;
    const FoundChunks found = find_chunks(file);
    damaged_ = found.has_stray_bytes;
    load_summary(found.chunks);
    bounds_ = bounds_of(profile_);
    find_groups(found.chunks);
}

std::string ArchiveReader::frame_of(const ChunkPlace& chunk) {
    std::string frame(chunk.header.stored_size, '\0');
    const std::lock_guard lock(file_mutex_);
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(chunk.start));
    if (!file_.read(frame.data(), std::ssize(frame))) throw records::Damage("it is cut short");
    return frame;
}

void ArchiveReader::load_summary(const std::vector<ChunkPlace>& chunks) {
    const auto is_summary = [](const ChunkPlace& chunk) { return chunk.header.kind == ChunkKind::summary; };
    if (std::ranges::count_if(chunks, is_summary) != 2) damaged_ = true;
    std::string damage = "it is cut short, or its summary is lost";
    for (const ChunkPlace& chunk : chunks) {
        if (!is_summary(chunk)) continue;
        try {
            profile_ = {};
            std::istringstream frame(frame_of(chunk));
            decompress(frame, [&](std::streambuf& content) {
                Reader archive(content, kArchiveFlags);
                load_profile(archive, profile_);
            });
            validate(profile_);
            return;
        } catch (const records::Damage& found) {
            damaged_ = true;
            damage = found.what();
        }
    }
    throw records::Damage(damage);
}

void ArchiveReader::find_groups(const std::vector<ChunkPlace>& chunks) {
    std::map<std::pair<uint32_t, uint32_t>, StoredGroup> by_threads;
    for (const ChunkPlace& chunk : chunks) {
        const ChunkHeader& header = chunk.header;
        if (header.kind != ChunkKind::totals && header.kind != ChunkKind::details) continue;
        StoredGroup& group = by_threads[{header.first_thread, header.threads}];
        group.first_thread = header.first_thread;
        group.threads = header.threads;
        (header.kind == ChunkKind::totals ? group.totals : group.details) = chunk;
    }
    uint64_t next_thread = 0;
    for (const auto& [threads, group] : by_threads) {
        const uint64_t end = uint64_t{group.first_thread} + group.threads;
        const bool fits = group.first_thread >= next_thread && end <= profile_.threads.size();
        if (!fits || !group.totals || !group.details) damaged_ = true;
        if (!fits) continue;
        groups_.push_back(group);
        next_thread = end;
    }
}

std::optional<ThreadCosts> ArchiveReader::load(size_t number, ChunkKind kind) {
    StoredGroup& group = groups_[number];
    for (const auto& chunk : {kind == ChunkKind::totals ? group.totals : std::nullopt, group.details}) {
        if (!chunk) continue;
        try {
            ThreadCosts costs = decompress_costs(frame_of(*chunk));
            if (costs.size() != group.threads) throw records::Damage("a chunk has the wrong number of threads");
            for (const std::vector<profile::Cost>& own : costs) validate_costs(own, bounds_);
            return costs;
        } catch (const records::Damage&) {
            damaged_ = true;
        }
    }
    group.lost = true;
    return std::nullopt;
}

profile::Profile ArchiveReader::finish(const std::string& name) && {
    std::vector<bool> lost_threads(profile_.threads.size(), has_chunks_);
    for (const StoredGroup& group : groups_)
        std::fill_n(lost_threads.begin() + group.first_thread, group.threads, group.lost);
    const size_t processes = profile_.processes.size();
    const size_t lost = remove_lost_processes(profile_, lost_threads);
    if (lost > 0 && profile_.threads.empty())
        throw records::Damage("it is damaged or cut short, and none of its samples are left");

    auto& warnings = profile_.run.warnings;
    if (lost > 0) {
        warnings.insert(warnings.begin(), fmt::format("{} is damaged or cut short: {} of its {} processes {} lost, and "
                                                      "in no figure. Copy it again, or pack its directory again.",
                                                      name, lost, processes, lost == 1 ? "is" : "are"));
    } else if (damaged_) {
        warnings.insert(warnings.begin(),
                        fmt::format("{} is damaged or cut short, but has all that this report needs.", name));
    }
    return std::move(profile_);
}

std::string pack(const profile::Profile& profile) {
    // A process's threads follow each other.
    std::vector<size_t> first_threads;
    std::vector<size_t> costs;
    for (size_t id = 0; id < profile.threads.size(); ++id) {
        if (id == 0 || profile.threads[id].process != profile.threads[id - 1].process) {
            first_threads.push_back(id);
            costs.push_back(0);
        }
        costs.back() += profile.threads[id].costs.size();
    }
    first_threads.push_back(profile.threads.size());

    const std::string summary = summary_chunk(profile);
    const CostChunker chunker(profile::first_nodes_alike(profile), profile.metrics);
    std::string bytes = archive_header() + summary;
    size_t process = 0;
    for (const size_t processes : group_processes(costs)) {
        ThreadCosts group;
        for (size_t id = first_threads[process]; id < first_threads[process + processes]; ++id)
            group.push_back(profile.threads[id].costs);
        bytes += chunker.chunks(first_threads[process], std::move(group));
        process += processes;
    }
    return bytes += summary;
}

profile::Profile unpack(std::istream& file) {
    ArchiveReader reader(file);
    for (size_t number = 0; number < reader.group_count(); ++number) {
        auto thread = reader.profile().threads.begin() + reader.group(number).first_thread;
        for (auto& costs : reader.load(number, ChunkKind::details).value_or(ThreadCosts()))
            (thread++)->costs = std::move(costs);
    }
    return std::move(reader).finish("The archive");
}

}  // namespace strobo::archive
