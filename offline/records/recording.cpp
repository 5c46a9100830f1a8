#include "offline/records/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "offline/records/blob_index.h"
#include "offline/records/decode.h"
#include "offline/records/live_file.h"
#include "offline/records/table_merger.h"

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

/// A thread that has only ever waited is in no table.
void settle_open_waits(Recording& recording) {
    if (recording.end) recording.open_waits.clear();
    std::erase_if(recording.open_waits, [&](const OpenWait& wait) {
        const auto [place, is_new] = recording.threads.try_emplace(wait.thread.serial, RecordedThread{wait.thread});
        Thread& thread = place->second.latest;
        if ((thread.flags & format::thread_ended) != 0) return true;
        thread.last_seen = std::max(thread.last_seen, wait.thread.last_seen);
        thread.cpu = std::max(thread.cpu, wait.thread.cpu);
        return false;
    });
}

/// Reads one host's files, a process at a time, and works out what is wrong with them.
class HostReader {
public:
    /// The live file comes first. A table that is flushed meanwhile then shows up twice, which can be told, and not in
    /// neither file.
    explicit HostReader(const OpenFiles& files)
        : files_(files), live_(files.live != nullptr ? read_live_file(*files.live) : LiveFile{}), index_(files.blobs) {
        for (const auto& [process, tables] : live_.processes) index_.add_process(process);
    }

    FileFaults read(RecordingSink& sink) {
        const std::vector<BlobIndex::Process*> processes = index_.by_rank_and_start();
        for (BlobIndex::Process* process : processes) sink.take(read_process(*process, sink));

        FileFaults faults{.marked_errors = files_.marked_errors};
        const auto warn = [&](const std::filesystem::path& file, const std::string& text) {
            faults.warnings.push_back(fmt::format("{} {}.", file.string(), text));
        };
        if (const std::string fault = worst_fault(processes.empty()); !fault.empty()) warn(files_.name, fault);
        if (has_overdeep_stacks_) warn(files_.name, "has stacks above the limit of 4,096 frames, which are cut");
        if (live_.damaged) {
            warn(std::filesystem::path(files_.name).replace_extension(format::kLiveSuffix),
                 "is damaged, and only its intact samples are shown");
        }
        return faults;
    }

private:
    Recording read_process(BlobIndex::Process& process, RecordingSink& sink) {
        // Folding stacks takes their frames' names, and a module's record can follow its first samples.
        std::stable_partition(process.blobs.begin(), process.blobs.end(), [](const auto& blob) {
            return blob.kind == format::BlobKind::modules || blob.kind == format::BlobKind::python;
        });
        if (process.header && sink.sums_will_do(*process.header)) {
            Recording summed = assemble(process, sink, true);
            // Where a thread last was is told by its last slices.
            if (summed.end && !sink.needs_slices(summed)) return summed;
        }
        return assemble(process, sink, false);
    }

    Recording assemble(const BlobIndex::Process& process, RecordingSink& sink, bool summed_over_time) {
        Recording recording{.header = process.header, .summed_over_time = summed_over_time};
        TableMerger tables(recording, sink);
        for (const BlobReader::Blob& blob : process.blobs) {
            index_.read(blob, [&](std::string_view message) { add_blob(blob, message, recording, tables); });
        }
        if (const auto live = live_.processes.find(process.key); live != live_.processes.end())
            add_live(live->second, recording, tables);
        tables.finish();
        settle_open_waits(recording);
        if (!recording.end && recording.header && !recording.header->flush_age && files_.is_running(*recording.header))
            recording.age_now = static_cast<double>(read_at_ - recording.header->start_time);

        has_overdeep_stacks_ |= tables.has_overdeep_stacks();
        tells_of_loss_ |= recording.loss.error != 0;
        if (shortcoming_.empty()) shortcoming_ = shortcoming_of(recording, tables);
        if (files_.live != nullptr && !recording.end && !(recording.header && recording.header->flush_age))
            live_.damaged |= tables.lacks_live_table() || (live_.whole_tables == 0 && !are_changing());
        return recording;
    }

    void add_blob(const BlobReader::Blob& blob, std::string_view message, Recording& recording,
                  TableMerger& tables) const {
        switch (blob.kind) {
            case format::BlobKind::process:  // The index has decoded it.
                break;
            case format::BlobKind::modules:
                for (Module& module : decode_modules(message)) recording.modules[module.id] = std::move(module);
                decode_loaded_code(message, recording.loaded_code);
                break;
            case format::BlobKind::samples:
                tables.add_stored(decode_batch(message), blob.start < files_.earlier_size);
                break;
            case format::BlobKind::end:
                recording.end = decode_end(message);
                recording.loss = recording.end->loss;
                break;
            case format::BlobKind::resumed:
                recording.end.reset();
                tables.forget_live_file();
                break;
            case format::BlobKind::jit_map:
                add_jit_piece(decode_jit_piece(message), recording.jit_map);
                break;
            case format::BlobKind::jit_symbols:
                if (recording.jit_symbols.size() < kMaxJitMapBytes)
                    recording.jit_symbols += decode_jit_symbols(message);
                break;
            case format::BlobKind::regions:
                add_regions(decode_regions(message), recording);
                break;
            case format::BlobKind::open_waits:
                recording.open_waits = decode_open_waits(message);
                break;
            case format::BlobKind::amounts:
                decode_amounts(message, recording.amounts);
                break;
            case format::BlobKind::python:
                decode_python(message, recording.python);
                break;
            case format::BlobKind::note:
                recording.notes.push_back(decode_note(message));
                break;
        }
    }

    static void add_live(LiveTables live, Recording& recording, TableMerger& tables) {
        for (Batch& batch : live.batches) tables.add_live(std::move(batch));
        if (!live.waits.empty()) recording.open_waits = std::move(live.waits);
        if (live.loss.samples > recording.loss.samples) recording.loss = live.loss;
        if (recording.end || !live.end) return;
        recording.end = live.end;
        recording.loss.error = live.end->loss.error;
    }

    bool are_changing() {
        if (!are_changing_) are_changing_ = files_.are_changing();
        return *are_changing_;
    }

    /// What is wrong with a process although its blobs were all intact; empty if nothing is.
    std::string shortcoming_of(const Recording& recording, const TableMerger& tables) {
        if (!recording.header) return recording.loss.error != 0 ? "" : "has lost its beginning";
        if (tables.has_gaps() && recording.loss.samples == 0) return "lacks some of its samples";
        if (recording.end) return "";
        if (const auto age = recording.header->flush_age) {
            return fmt::format("is unfinished, and lacks up to {:g} s or 2% of its processes' last samples",
                               *age / 1e9);
        }
        // A process makes the live file only when it first has a sample to put there.
        if (files_.live != nullptr || (recording.threads.empty() && files_.is_running(*recording.header)) ||
            are_changing())
            return "";
        return "has a process without an end, whose last samples may be missing";
    }

    /// What is wrong with the end of the file; empty if nothing is.
    [[nodiscard]] std::string fault_at_end(bool is_empty) const {
        const BlobReader& reader = index_.reader();
        if (!reader.ends_inside_blob()) return is_empty ? "is empty: its process ended before it could write" : "";
        if (is_empty) return "has lost its beginning";
        // A kill in the middle of a write loses nothing while the table is still in the live file.
        if (files_.live == nullptr) return "is cut short, and its last samples are missing";
        const auto kind = reader.cut_kind();
        return kind && kind != format::BlobKind::samples && kind != format::BlobKind::end ? "is cut short" : "";
    }

    std::string worst_fault(bool is_empty) {
        if (const std::string damage = index_.damage(); !damage.empty())
            return fmt::format("is damaged ({}), and only its intact blobs are shown", damage);
        if (std::string fault = fault_at_end(is_empty); !fault.empty() && !are_changing()) return fault;
        if (index_.reader().has_short_write() && !tells_of_loss_ && files_.marked_errors.empty())
            return "has a write that was cut short, as by a kill or a full disk, and may lack what that held";
        return shortcoming_;
    }

    const OpenFiles& files_;
    /// Nanoseconds since 1970, just before the live file was read.
    int64_t read_at_ = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
    LiveFile live_;
    BlobIndex index_;
    std::string shortcoming_;  ///< The first.
    bool has_overdeep_stacks_ = false, tells_of_loss_ = false;
    std::optional<bool> are_changing_;
};

struct AllRecordings : RecordingSink {
    std::vector<Recording> processes;
    void take(Recording recording) override { processes.push_back(std::move(recording)); }
};

}  // namespace

FileFaults read_recordings(const OpenFiles& files, RecordingSink& sink) { return HostReader(files).read(sink); }

Recordings read_recordings(const std::filesystem::path& blobs) {
    AllRecordings all;
    FileFaults faults = read_recordings(blobs, all);
    return {std::move(faults), std::move(all.processes)};
}

Recordings read_recordings(const std::filesystem::path& name, std::istream& blobs, std::istream* live) {
    AllRecordings all;
    FileFaults faults = read_recordings({name, blobs, live}, all);
    return {std::move(faults), std::move(all.processes)};
}

}  // namespace strobo::records
