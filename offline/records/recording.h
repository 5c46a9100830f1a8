#pragma once
// What one process image wrote, with each sample counted once.

#include <filesystem>
#include <istream>
#include <map>

#include "offline/records/records.h"

namespace strobo::records {

struct RecordedThread {
    Thread latest;
    std::vector<Entry> entries;  ///< Their callers index the recording's nodes.
};

struct Recording {
    std::optional<Header> header;  ///< Missing if it was damaged.
    std::optional<End> end;        ///< Missing if the process was killed or is running.
    std::map<uint32_t, Module> modules;
    std::vector<Node> nodes;                     ///< The roots, and then parents before their children.
    std::map<uint64_t, RecordedThread> threads;  ///< By serial.
    Loss loss;
    std::string jit_map;
    std::map<uint32_t, RegionName> regions;
    std::map<std::pair<uint32_t, int>, RegionTotals> region_totals;  ///< By region and tid.
    std::vector<Note> notes;
};

/// What one .blobs file and its .live file hold.
struct Recordings {
    std::vector<Recording> processes;   ///< By rank, and then by their starts.
    std::vector<std::string> warnings;  ///< Each names its file.
    std::vector<int> marked_errors;     ///< Why processes could not even tell of their loss.
};

/// Reads NAME.blobs, and NAME.live if that is there. Damage becomes warnings; a newer format throws.
Recordings read_recordings(const std::filesystem::path& blobs);
/// The same, of files that are open. `live` may be null.
Recordings read_recordings(const std::filesystem::path& name, std::istream& blobs, std::istream* live,
                           std::vector<int> marked_errors = {});

}  // namespace strobo::records
