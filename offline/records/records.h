#pragma once
// The messages of runtime/safe/format/schema.h, decoded. Times are nanoseconds. Amounts are doubles, which hold any
// real count exactly enough and cannot overflow on a forged one.

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/safe/format/amounts.h"

namespace strobo::records {

/// Part of a file that cannot be used. The rest still can.
struct Damage : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A file that a later strobo wrote.
struct NewerFormat : std::runtime_error {
    explicit NewerFormat(unsigned version);
};

constexpr size_t kMaxBlobBytes = size_t{4} << 20;
constexpr size_t kMaxStackFrames = 4096;
constexpr size_t kMaxTableNodes = size_t{1} << 16;
constexpr size_t kMaxJitMapBytes = size_t{256} << 20;
constexpr uint32_t kMaxRanks = uint32_t{1} << 24;

/// Whether a zstd frame, whose header is whole, has a checksum. zstd verifies none without this bit.
inline bool has_checksum(const char* frame) { return (frame[4] & 4) != 0; }

/// Lists of CPUs are as the kernel writes them, and empty where they are not known.
struct HostFacts {
    std::string online_cpus, cpuset;
    std::vector<std::string> cores;
    std::optional<double> cpu_quota;  ///< In CPUs.
    std::vector<std::string> variables;
    uint32_t vector_bits = 0;
    std::optional<double> memory_bytes, memory_limit;
    uint64_t memory_cgroup = 0;
};

struct Header {
    std::string host;
    int pid = 0;
    std::optional<uint32_t> rank, job_size;
    std::string launcher, rank_list;
    std::vector<std::string> command;
    std::string cpu_model;
    int64_t start_time = 0;
    uint32_t rate = 0;
    bool wall_clock = false, stacks = true, forked = false;
    std::string source;
    std::vector<std::string> events;
    double cpu_at_start = 0, cpu_at_launch = 0;
    std::optional<double> flush_age;
    std::vector<std::string> notes;
    std::optional<uint64_t> step;
    std::optional<double> loading_cost;  ///< Format 1 has none.
    std::optional<double> most_loading;
    /// By event, as far as they were recorded.
    std::vector<std::optional<double>> counts_at_start, counts_at_launch;
    HostFacts host_facts;
    uint64_t amounts = 0;  ///< Bits of those that it measures from its start.
    double tick = 0;       ///< 0 if it is not known.
};

struct Module {
    uint32_t id = 0;
    std::string path, build_id;
    uint64_t size = 0, mtime = 0;
    bool collector = false;
    std::string real_path;
};

struct Node {
    static constexpr uint32_t kLostParent = UINT32_MAX;  ///< Marks a node that is damaged.
    format::Frame frame;
    uint32_t parent;
};

struct EventTotal {
    double total = 0;
    uint32_t status = 0;
    double share = 1;
};

struct Thread {
    uint64_t serial = 0;
    int tid = 0;
    std::string name;
    std::optional<uint32_t> openmp_number;
    double start = 0, last_seen = 0, cpu = 0, overhead = 0;
    uint32_t flags = 0;
    std::vector<EventTotal> events;
    double calibrated_overhead = 0, doubtful_cpu = 0, sleeps = 0, scatter = 0, process_cpu = 0;
    std::optional<double> queued, children_cpu;
    std::vector<format::CpuRange> allowed_cpus;
};

/// A blocking call that was under way.
struct OpenWait {
    Thread thread;  ///< Only who it is, and its times as the call began.
    format::OpenMpState openmp = format::OpenMpState::none;
    bool whole = false;
    std::vector<format::Frame> frames;  ///< Innermost first, and never empty.
    bool is_parked = false;
};

struct Entry {
    /// Readers keep an entry's counter deltas as entries of their own: add the event's column number.
    static constexpr uint8_t kDelta = static_cast<uint8_t>(format::Measure::overflow) + format::kMaxEvents;
    format::Frame frame;
    double value;
    uint32_t callers;
    uint32_t samples;
    uint16_t slice, region;
    uint8_t measure;
    format::OpenMpState openmp : 2;
    uint8_t thread : 6;     ///< Indexes its batch's threads.
    format::Label label{};  ///< Only once the entry is in a recording.
    /// The sum of the samples' squared weights, once the entry is in a recording. Those of one recorded row count as
    /// equal.
    double squares = 0;
    /// Only in a recording that is summed over time, for either side of an audit: how many of these samples would have
    /// been taken off the tick, if the tick were fair. It takes the audit's period, which changes as a thread goes on.
    double expected_off_tick = 0;

    /// Whether a collector can have written it.
    static constexpr bool is_stored_measure(uint64_t measure) {
        return measure < kDelta || (measure <= UINT8_MAX && format::is_amount(static_cast<uint8_t>(measure)));
    }
};

/// One table's content, from a blob or from the live file.
struct Batch {
    uint32_t table = 0;
    uint64_t number = 0;
    uint32_t first_node = format::kFirstNode;
    std::vector<Node> nodes;
    std::vector<Thread> threads;
    std::vector<Entry> entries;
    bool outside_live_file = false;
};

struct Loss {
    uint64_t samples = 0;
    double cpu = 0;
    int error = 0;
};

struct End {
    format::Ending ending = format::Ending::exit;
    double time = 0, cpu = 0;
    Loss loss;
    double own_cpu = 0, own_calibrated_cpu = 0;
    std::string reason;
    uint8_t exit_status = 0;
    uint32_t broken_pipes = 0;
};

struct JitPiece {
    uint64_t offset = 0;
    std::string text;
};

struct RegionName {
    uint32_t id = 0, parent = 0;
    std::string name;
};

struct RegionTotals {
    uint32_t id = 0;
    int tid = 0;
    uint64_t calls = 0;
    double wall = 0, cpu = 0;
    std::vector<std::pair<std::string, double>> events;
};

struct Regions {
    std::vector<RegionName> names;
    std::vector<RegionTotals> totals;
};

struct Amounts {
    uint64_t measured = 0;                  ///< Bits, which add to the header's.
    std::map<uint16_t, std::string> names;  ///< By the bits of their labels.
    bool are_files_mixed_up = false;
};

struct Note {
    std::string text;
    bool from_program = false, loss = false;
};

}  // namespace strobo::records
