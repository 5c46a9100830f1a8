#include "offline/records/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "offline/records/blob_reader.h"
#include "offline/records/decode.h"
#include "offline/records/live_file.h"
#include "offline/records/table_merger.h"
#include "runtime/safe/format/loss_cause.h"

namespace strobo::records {
namespace {

void add_jit_piece(const JitPiece& piece, std::string& text) {
    if (piece.offset == 0) text.clear();
    // Without a piece, an address that was used again could get the wrong one of its names.
    if (piece.offset != text.size() || text.size() + piece.text.size() > kMaxJitMapBytes) {
        text.clear();
        throw Damage("the names of code made at run time are incomplete, or above the limit of 256 MiB");
    }
    text += piece.text;
}

void add_regions(Regions regions, Recording& recording) {
    for (RegionName& name : regions.names) recording.regions[name.id] = std::move(name);
    for (RegionTotals& totals : regions.totals) recording.region_totals[{totals.id, totals.tid}] = std::move(totals);
}

void add_blob(const BlobReader::Blob& blob, Recording& recording, TableMerger& tables) {
    switch (blob.kind) {
        case format::BlobKind::process:
            recording.header = decode_header(blob.message);
            break;
        case format::BlobKind::modules:
            for (Module& module : decode_modules(blob.message)) recording.modules[module.id] = std::move(module);
            break;
        case format::BlobKind::samples:
            tables.add_stored(decode_batch(blob.message));
            break;
        case format::BlobKind::end:
            recording.end = decode_end(blob.message);
            recording.loss = recording.end->loss;
            break;
        case format::BlobKind::resumed:
            recording.end.reset();
            tables.forget_live_file();
            break;
        case format::BlobKind::jit_map:
            add_jit_piece(decode_jit_piece(blob.message), recording.jit_map);
            break;
        case format::BlobKind::regions:
            add_regions(decode_regions(blob.message), recording);
            break;
        case format::BlobKind::note:
            recording.notes.push_back(decode_note(blob.message));
            break;
    }
}

/// One process, while its blobs are being read.
struct Assembly {
    Recording recording;
    TableMerger tables{recording};

    void add_live(LiveTables live) {
        for (Batch& batch : live.batches) tables.add_live(std::move(batch));
        if (live.loss.samples > recording.loss.samples) recording.loss = live.loss;
        if (recording.end || !live.end) return;
        recording.end = live.end;
        recording.loss.error = live.end->loss.error;
    }

    /// What is wrong with it although its blobs were all intact; empty if nothing is.
    [[nodiscard]] std::string shortcoming(bool has_live_file) const {
        if (!recording.header) return recording.loss.error != 0 ? "" : "has lost its beginning";
        if (tables.has_gaps() && recording.loss.samples == 0) return "lacks some of its samples";
        if (recording.end) return "";
        if (const auto age = recording.header->flush_age) {
            return fmt::format("is unfinished, and lacks up to {:g} s or 2% of its processes' last samples",
                               *age / 1e9);
        }
        return has_live_file ? "" : "has a process without an end, whose last samples may be missing";
    }
};

/// What is wrong with a file as a whole; empty if nothing is.
std::string fault_of_file(const BlobReader& reader, bool is_empty, bool has_live_file) {
    if (!reader.ends_inside_blob()) return is_empty ? "is empty: its process ended before it could write" : "";
    if (is_empty) return "has lost its beginning";
    // A kill in the middle of a write loses nothing while the table is still in the live file.
    if (!has_live_file) return "is cut short, and its last samples are missing";
    const auto kind = reader.cut_kind();
    return kind && kind != format::BlobKind::samples && kind != format::BlobKind::end ? "is cut short" : "";
}

void sort_by_rank_and_start(std::vector<Recording>& processes) {
    std::ranges::stable_sort(processes, {}, [](const Recording& process) {
        const auto& header = process.header;
        return header ? std::tuple(!header->rank, header->rank.value_or(0), header->start_time)
                      : std::tuple(true, UINT32_MAX, int64_t{0});
    });
}

}  // namespace

Recordings read_recordings(const std::filesystem::path& name, std::istream& blobs, std::istream* live_file,
                           std::vector<int> marked_errors) {
    // The live file comes first. A table that is flushed meanwhile then shows up twice, which can be told, and not
    // in neither file.
    LiveFile live = live_file != nullptr ? read_live_file(*live_file) : LiveFile{};
    std::map<uint64_t, Assembly> assemblies;
    BlobReader reader(blobs);
    std::string damage;
    while (const auto blob = reader.next()) {
        try {
            Assembly& assembly = assemblies[blob->process];
            add_blob(*blob, assembly.recording, assembly.tables);
        } catch (const Damage& found) {
            if (damage.empty()) damage = found.what();
        }
    }
    for (auto& [process, tables] : live.processes) assemblies[process].add_live(std::move(tables));

    if (damage.empty()) damage = blobs.bad() ? "it could not be read to its end" : reader.damage();
    std::string fault = damage.empty() ? fault_of_file(reader, assemblies.empty(), live_file != nullptr)
                                       : fmt::format("is damaged ({}), and only its intact blobs are shown", damage);
    const bool tells_of_loss = !marked_errors.empty() || std::ranges::any_of(assemblies, [](const auto& entry) {
        return entry.second.recording.loss.error != 0;
    });
    if (fault.empty() && reader.has_short_write() && !tells_of_loss)
        fault = "has a write that was cut short, as by a kill or a full disk, and may lack what that held";
    Recordings recordings{.marked_errors = std::move(marked_errors)};
    bool has_overdeep_stacks = false;
    for (auto& [process, assembly] : assemblies) {
        if (fault.empty()) fault = assembly.shortcoming(live_file != nullptr);
        has_overdeep_stacks |= assembly.tables.has_overdeep_stacks();
        const auto& header = assembly.recording.header;
        const bool relies_on_live_file =
            live_file != nullptr && !assembly.recording.end && !(header && header->flush_age);
        live.damaged |= relies_on_live_file && (assembly.tables.lacks_live_table() || live.whole_tables == 0);
        recordings.processes.push_back(std::move(assembly.recording));
    }
    sort_by_rank_and_start(recordings.processes);

    const auto warn = [&](const std::filesystem::path& file, const std::string& text) {
        recordings.warnings.push_back(fmt::format("{} {}.", file.string(), text));
    };
    if (!fault.empty()) warn(name, fault);
    if (has_overdeep_stacks) warn(name, "has stacks above the limit of 4,096 frames, which are cut");
    if (live.damaged) {
        warn(std::filesystem::path(name).replace_extension(format::kLiveSuffix),
             "is damaged, and only its intact samples are shown");
    }
    return recordings;
}

Recordings read_recordings(const std::filesystem::path& blobs_path) {
    const auto live_path = std::filesystem::path(blobs_path).replace_extension(format::kLiveSuffix);
    std::error_code absent;
    std::ifstream live;
    live.rdbuf()->pubsetbuf(nullptr, 0);
    // An empty one is just being made, or its first table did not fit on the disk.
    if (std::filesystem::is_regular_file(live_path, absent) && std::filesystem::file_size(live_path, absent) > 0)
        live.open(live_path, std::ios::binary);
    std::ifstream blobs(blobs_path, std::ios::binary);
    if (!blobs) {
        return {.warnings = {
                    fmt::format("{} can't be read: {}.", blobs_path.string(), std::generic_category().message(errno))}};
    }
    std::vector<int> marked_errors;
    for (const format::LossMark& mark : format::kLossMarks) {
        if (std::filesystem::exists(std::filesystem::path(blobs_path).replace_extension(mark.suffix), absent))
            marked_errors.push_back(mark.error);
    }
    try {
        return read_recordings(blobs_path, blobs, live.is_open() ? &live : nullptr, std::move(marked_errors));
    } catch (const NewerFormat& newer) {
        throw std::runtime_error(fmt::format("can't read {}: {}", blobs_path.string(), newer.what()));
    }
}

}  // namespace strobo::records
