#pragma once
// What one process image wrote, with each sample counted once.

#include <filesystem>
#include <functional>
#include <istream>
#include <map>
#include <set>

#include "offline/records/python.h"
#include "offline/records/records.h"

namespace strobo::records {

struct RecordedThread {
    Thread latest;
    std::vector<Entry> entries;  ///< Their callers index the recording's nodes.
};

/// What the rarest stacks have lost, where there were too many to keep.
enum class Folding : uint8_t { none, order_lost, frames_lost };

struct Recording {
    std::optional<Header> header;  ///< Missing if it was damaged.
    std::optional<End> end;        ///< Missing if the process was killed or is running.
    std::map<uint32_t, Module> modules;
    std::set<std::string> loaded_code;           ///< Paths, which only a process without perf_event has.
    std::vector<Node> nodes;                     ///< The roots, and then parents before their children.
    std::map<uint64_t, RecordedThread> threads;  ///< By serial.
    Loss loss;
    std::string jit_map, jit_symbols;  ///< Both as perf maps.
    std::map<uint32_t, RegionName> regions;
    std::map<std::pair<uint32_t, int>, RegionTotals> region_totals;  ///< By region and tid.
    Amounts amounts;
    Python python;
    std::vector<Note> notes;
    /// These two are only for a process without an end. Each wait's thread is among `threads`.
    std::vector<OpenWait> open_waits;
    std::optional<double> age_now;  ///< If it is running on this host, and the live file shows all of it.
    Folding folding = Folding::none;
    bool summed_over_time = false;  ///< All of its entries but the levels are in slice 0.
};

/// What folding must know of a frame, so as not to change which function a sample's self time goes to.
enum class FrameRole : uint8_t { program, mpi, other };
using FrameRoles = std::function<FrameRole(format::Frame)>;

/// Takes a file's processes one at a time, by rank and then by their starts, so that only one is ever in memory.
class RecordingSink {
public:
    virtual ~RecordingSink() = default;

    virtual void take(Recording recording) = 0;
    /// Whether this process may be summed over time while it is read, which is several times quicker.
    [[nodiscard]] virtual bool sums_will_do(const Header& /*header*/) const { return false; }
    /// Whether such a recording has turned out to need its slices after all. It is then read again.
    [[nodiscard]] virtual bool needs_slices(const Recording& /*summed*/) const { return false; }
    /// Past this many nodes, the next recording's rarest stacks are folded.
    [[nodiscard]] virtual size_t most_stacks() const { return SIZE_MAX; }
    /// For a recording that has its modules but not yet all of its samples. Valid until it changes.
    virtual FrameRoles frame_roles(const Recording& /*recording*/) {
        return [](format::Frame) { return FrameRole::program; };
    }
};

/// What is wrong with one .blobs file and its .live file.
struct FileFaults {
    std::vector<std::string> warnings;  ///< Each names its file.
    std::vector<int> marked_errors;     ///< Why processes could not even tell of their loss.
};

/// A host's files, which its processes may still be writing.
struct OpenFiles {
    std::filesystem::path name;
    std::istream& blobs;
    std::istream* live = nullptr;
    std::vector<int> marked_errors;
    /// The size of `blobs` before `live` was opened. What lies past it is newer than what `live` shows.
    uint64_t earlier_size = UINT64_MAX;
    /// Asked before a warning that a writer in mid-step would explain. It may wait to see.
    std::function<bool()> are_changing = [] { return false; };
    std::function<bool(const Header&)> is_running = [](const Header&) { return false; };
};

/// Reads NAME.blobs, and NAME.live if that is there. Damage becomes warnings; a newer format throws.
FileFaults read_recordings(const std::filesystem::path& blobs, RecordingSink& sink);
FileFaults read_recordings(const OpenFiles& files, RecordingSink& sink);

/// Whether this host has a process of that pid, which is no zombie and is too old to be a later one.
bool runs_on_this_host(const Header& header);

/// The intact headers of a file's processes. It is much quicker than reading their samples.
std::vector<Header> read_headers(const std::filesystem::path& blobs);

/// All of a file at once, with no stack folded.
struct Recordings : FileFaults {
    std::vector<Recording> processes;
};
Recordings read_recordings(const std::filesystem::path& blobs);
Recordings read_recordings(const std::filesystem::path& name, std::istream& blobs, std::istream* live);

}  // namespace strobo::records
