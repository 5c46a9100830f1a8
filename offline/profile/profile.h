#pragma once
// A run, merged and named. Readers build it, archives store it, and views read it. It knows nothing of ELF or of files.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "offline/profile/step.h"

namespace strobo::profile {

/// Every id indexes the Profile's vector of that name.
using ModuleId = uint32_t;
using FunctionId = uint32_t;
using LocationId = uint32_t;
using NodeId = uint32_t;
using FileId = uint32_t;

/// Functions that stand for something other than code. They belong to the module with the empty name.
constexpr char kUnattributed[] = "[unattributed]";  ///< Measured, but seen by no sample or wait.
constexpr char kStartUp[] = "[start-up]";           ///< The loader, before sampling began.
constexpr char kCollector[] = "[strobo]";
constexpr char kElided[] = "[...]";  ///< The middle of a deep stack.
constexpr char kOpenMpBarrier[] = "[OpenMP barrier]";
constexpr char kOpenMpIdle[] = "[OpenMP idle]";
constexpr char kOpenMpLock[] = "[OpenMP lock]";
/// MPI calls, such as "MPI_Send", are functions of this module, whichever library and language they went through.
constexpr char kMpiModule[] = "MPI";
constexpr char kUnknownMpiCall[] = "[MPI]";

struct Module {
    std::string name;  ///< The file's base name; empty for functions such as "[unattributed]".
    std::string path;
    std::string build_id;  ///< Hex.
    bool system = false;   ///< Part of the operating system, as opposed to the user's own.
};

struct SourceFile {
    std::string path;
    /// Kept for the user's own sampled files, and only if it is no newer than the binary.
    std::optional<std::string> text;
};

struct Function {
    std::string name;  ///< Readable, without parameters unless overloads need them. Stable across rebuilds.
    ModuleId module = 0;
    std::optional<FileId> file;
    uint32_t line = 0;  ///< 0 when unknown.
};

/// A line within a function.
struct Location {
    FunctionId function = 0;
    std::optional<FileId> file;
    uint32_t line = 0;
    bool inlined = false;  ///< The function was inlined into the parent node's.
};

/// The call tree that all threads share. A parent's id is lower than its children's. The first three nodes are roots,
/// whose locations mean nothing.
struct Node {
    static constexpr NodeId kWholeRoot = 0;      ///< Stacks that reach their thread's start.
    static constexpr NodeId kCutRoot = 1;        ///< Stacks whose outer frames are unknown.
    static constexpr NodeId kStacklessRoot = 2;  ///< Costs that never had a stack.
    static constexpr NodeId kFirst = 3;
    NodeId parent = 0;
    LocationId location = 0;
};

enum class Activity : uint8_t {
    compute,
    mpi,
    openmp_wait,
    // These two are never stored. A Selection tells them from compute by their functions.
    unknown,    ///< CPU time that no sample saw, which may be any of the above.
    collector,  ///< strobo's own.
};

/// What a Cost measures: seconds, or counts of the event numbered `metric - kFirstEvent`.
using Metric = uint8_t;
constexpr Metric kCpuTime = 0;
constexpr Metric kOffCpuTime = 1;
constexpr Metric kFirstEvent = 2;
constexpr size_t kMaxEvents = 128;  ///< Over all processes, which need not count the same ones.

/// Each event's costs on a thread add up to the thread's exact total. Where they come from overflows, their nodes hang
/// under the stackless root, and `samples` counts overflows.
struct Cost {
    NodeId node = 0;       ///< Never a root.
    uint32_t samples = 0;  ///< 0 for a cost that was measured without sampling.
    double value = 0;
    uint16_t slice = 0;   ///< Of the run's time, as format::Slices counts them.
    uint16_t region = 0;  ///< 0 for none.
    Metric metric = kCpuTime;
    Activity activity = Activity::compute;
};

struct Thread {
    uint32_t process = 0;
    int tid = 0;
    std::string name;
    std::optional<uint32_t> openmp_number;
    bool main = false;
    /// Neither a main nor an OpenMP thread, asleep nearly all its life, and with --clock wall never in the user's code.
    bool helper = false;
    double start = 0, end = 0;  ///< Seconds since the run's start.
    double cpu_seconds = 0;     ///< By the kernel's clock, not by samples.
    /// Spent in the loader before sampling began: the "[start-up]" cost, and no part of `cpu_seconds`.
    double startup_seconds = 0;
    double paused_seconds = 0;
    double overhead_seconds = 0;
    std::vector<std::optional<double>> event_totals;
    std::vector<Cost> costs;
    double calibrated_overhead_seconds = 0;  ///< The part of `overhead_seconds` that was not measured in this run.
    /// What the collector used to start and end the process, and on threads of its own. The main thread has it, as a
    /// "[strobo]" cost. It is part of `overhead_seconds`, and no part of `cpu_seconds`.
    double collector_seconds = 0;
};

struct Process {
    enum class Ending : uint8_t { exited, replaced_by_exec, killed_or_running, sampling_stopped };
    std::string host;
    int pid = 0;
    std::optional<uint32_t> rank;
    std::vector<std::string> command;
    /// mpirun and its like: a process without a rank, in a run that has ranks.
    bool launcher = false;
    Ending ending = Ending::exited;
    double start = 0, end = 0;
    std::optional<double> cpu_seconds;  ///< By the kernel's clock; missing if it did not finish.
    uint64_t lost_samples = 0;
    double lost_seconds = 0;
    std::optional<uint32_t> step;  ///< Indexes the run's steps. Missing for a process that is no rank.
};

struct Event {
    std::string name;
    /// Some threads have no overflows of it. Their costs are then the deltas between timer samples, at those samples'
    /// nodes, which is right only for long-running functions.
    bool by_deltas = false;
    double counted_share = 1;  ///< Below 1 when it was multiplexed and scaled.
};

/// Exact figures of a region on one thread, its inner regions included.
struct RegionTotals {
    uint32_t thread = 0;
    uint64_t calls = 0;
    double wall_seconds = 0, cpu_seconds = 0;
    std::vector<std::pair<std::string, double>> events;
};

struct Region {
    std::string name;
    uint16_t parent = 0;
    std::vector<RegionTotals> totals;
};

struct Run {
    std::string name;                     ///< Its folder's.
    std::vector<std::string> other_runs;  ///< Those beside it in the directory.
    std::vector<std::string> command;
    int64_t start_time = 0;  ///< Nanoseconds since 1970.
    double seconds = 0;
    std::string cpu_model;
    std::string launcher;
    std::string source;  ///< What drove the samples.
    uint32_t rate = 0;
    bool wall_clock = false;
    bool stacks = true;
    std::optional<uint32_t> job_size;
    std::vector<uint32_t> missing_ranks;  ///< Those that should have been profiled and left nothing.
    std::vector<std::string> notes;       ///< What was not measured, and why.
    std::vector<std::string> warnings;    ///< What was lost or damaged.
    std::vector<std::string> program_notes;
    std::vector<Step> steps;          ///< In the order of their starts.
    std::vector<std::string> losses;  ///< What the collector could not keep, and why.
};

struct Profile {
    Run run;
    std::vector<Event> events;
    std::vector<Module> modules;
    std::vector<SourceFile> files;
    std::vector<Function> functions;
    std::vector<Location> locations;
    std::vector<Node> nodes;
    std::vector<Region> regions;  ///< The first stands for no region.
    std::vector<Process> processes;
    std::vector<Thread> threads;
};

}  // namespace strobo::profile
