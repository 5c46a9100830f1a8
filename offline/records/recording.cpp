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
#include "runtime/format/live_table.h"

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

bool has_room(std::istream& live_file, uint64_t tables) {
    live_file.clear();
    return static_cast<uint64_t>(live_file.seekg(0, std::ios::end).tellg()) >=
           std::max<uint64_t>(tables, 1) * sizeof(format::LiveTable);
}

/// What is wrong with a .blobs file whose blobs were all intact; empty if nothing is.
std::string shortcoming(const Recording& recording, const BlobReader& reader, bool has_live_file, bool has_gaps) {
    const bool cut = reader.ends_inside_blob();
    if (!recording.header && !cut && recording.threads.empty())
        return "is empty: its process ended before it could write";
    if (!recording.header) return "has lost its beginning";
    // A kill in the middle of a write loses nothing while the table is still in the live file.
    if (cut && !has_live_file) return "is cut short, and its last samples are missing";
    if (has_gaps && recording.loss.samples == 0) return "lacks some of its samples";
    const auto kind = reader.cut_kind();
    if (kind && kind != format::BlobKind::samples && kind != format::BlobKind::end) return "is cut short";
    if (recording.end || has_live_file) return "";
    if (const auto age = recording.header->flush_age) {
        return fmt::format("is unfinished, and lacks up to {:g} s of each thread's last samples", *age / 1e9);
    }
    return "has no end, and its last samples may be missing";
}

}  // namespace

Recording read_recording(const std::filesystem::path& name, std::istream& blobs, std::istream* live_file) {
    // The live file comes first. A table that is flushed meanwhile then shows up twice, which can be told, and not
    // in neither file.
    LiveFile live = live_file != nullptr ? read_live_file(*live_file) : LiveFile{};
    Recording recording;
    TableMerger tables(recording);
    BlobReader reader(blobs);
    std::string damage;
    while (const auto blob = reader.next()) {
        try {
            add_blob(*blob, recording, tables);
        } catch (const Damage& found) {
            if (damage.empty()) damage = found.what();
        }
    }
    for (Batch& batch : live.batches) tables.add_live(std::move(batch));
    if (live.loss.samples > recording.loss.samples) recording.loss = live.loss;

    const auto warn = [&](const std::filesystem::path& file, const std::string& text) {
        if (!text.empty()) recording.warnings.push_back(fmt::format("{} {}.", file.string(), text));
    };
    if (damage.empty()) damage = blobs.bad() ? "it could not be read to its end" : reader.damage();
    warn(name, damage.empty() ? shortcoming(recording, reader, live_file != nullptr, tables.has_gaps())
                              : fmt::format("is damaged ({}), and only its intact blobs are shown", damage));
    if (tables.has_overdeep_stacks()) warn(name, "has stacks above the limit of 4,096 frames, which are cut");
    if (live.damaged || (live_file != nullptr && !recording.end && !has_room(*live_file, tables.tables_used()))) {
        warn(std::filesystem::path(name).replace_extension(format::kLiveSuffix),
             "is damaged, and only its intact samples are shown");
    }
    return recording;
}

Recording read_recording(const std::filesystem::path& blobs_path) {
    const auto live_path = std::filesystem::path(blobs_path).replace_extension(format::kLiveSuffix);
    std::error_code absent;
    std::ifstream live;
    live.rdbuf()->pubsetbuf(nullptr, 0);
    if (std::filesystem::is_regular_file(live_path, absent)) live.open(live_path, std::ios::binary);
    std::ifstream blobs(blobs_path, std::ios::binary);
    if (!blobs) {
        return {.warnings = {
                    fmt::format("{} can't be read: {}.", blobs_path.string(), std::generic_category().message(errno))}};
    }
    try {
        return read_recording(blobs_path, blobs, live.is_open() ? &live : nullptr);
    } catch (const NewerFormat& newer) {
        throw std::runtime_error(fmt::format("can't read {}: {}", blobs_path.string(), newer.what()));
    }
}

}  // namespace strobo::records
