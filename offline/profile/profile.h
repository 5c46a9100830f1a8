#pragma once
// A run, merged and named. Readers build it, archives store it, and views read it. It knows nothing of ELF or of files.

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "offline/profile/activity.h"
#include "offline/profile/host.h"
#include "offline/profile/kinds.h"
#include "offline/profile/label.h"
#include "offline/profile/metric.h"
#include "offline/profile/numbering.h"
#include "offline/profile/step.h"

namespace strobo::profile {

/// Every id indexes the Profile's vector of that name.
using ModuleId = uint32_t;
using FunctionId = uint32_t;
using FrameId = uint32_t;
using NodeId = uint32_t;
using FileId = uint32_t;

struct Module {
    std::string name;  ///< The file's base name; empty for functions such as "[unattributed]".
    std::string path;
    std::string build_id;  ///< Hex.
    bool system = false;   ///< Part of the operating system, as opposed to the user's own.
    CodeKind kind = CodeKind::other;

    [[nodiscard]] bool is_library() const { return name.ends_with(".so") || name.find(".so.") != std::string::npos; }
    [[nodiscard]] bool is_pythons_importer() const { return name.starts_with("<frozen importlib"); }
};

struct SourceFile {
    std::string path;
    /// Kept for the user's own sampled files, unless it may have changed since it was compiled.
    std::optional<std::string> text;
    /// A sentence on why there is no text, or on what leaves it in doubt, such as where it was found. Mostly empty.
    std::string caveat;

    /// What a listing of it is called.
    [[nodiscard]] std::string title() const { return caveat.empty() ? path : path + ": " + caveat; }
};

struct Function {
    std::string name;  ///< Readable, without parameters unless overloads need them. Stable across rebuilds.
    ModuleId module = 0;
    std::optional<FileId> file;
    uint32_t line = 0;                ///< 0 when unknown.
    CodeKind kind = CodeKind::other;  ///< Usually its module's. libc has functions of several kinds.
    Marker marker = Marker::none;
    bool unnamed = false;  ///< It has no symbol, and is named by its offset, which means nothing in another build.
    bool folded = false;   ///< Several functions share this code, and the name lists them.
    bool parallel_region = false;  ///< The body of an OpenMP region.
    bool unoptimised = false;      ///< Its debug information says that it was compiled without optimisation.
    bool interpreted = false;      ///< Python's. Its module is its source file, where others can have its name.
    Numbering numbering;
};

/// Whether it is a call that waits for a set time at most.
inline bool naps_or_polls(const Function& call) { return holds_any(call.name, {"sleep", "poll", "select"}); }

/// The time that a thread waits for others of its process is their work.
inline bool waits_for_threads(const Function& call) {
    return holds_any(call.name,
                     {"pthread_join", "thrd_join", "thread::join", "cond_wait", "cond_timedwait", "cond_clockwait",
                      "cnd_wait", "pthread_barrier_wait", "sem_wait", "sem_timedwait", "sem_clockwait"});
}

/// One level of a stack: a function, and the place in it.
struct Frame {
    FunctionId function = 0;
    std::optional<FileId> file;
    uint32_t line = 0;
    FrameKind kind = FrameKind::native;
    /// The offset in the function's module: of the sampled instruction, or in a caller of the last byte of the call.
    /// 0 for a frame that is not in a module's code, and for all frames unless the profile `has_addresses`.
    uint64_t address = 0;

    [[nodiscard]] bool inlined() const { return kind == FrameKind::inlined; }
};

/// The call tree that all threads share. A parent's id is lower than its children's. The first three nodes are roots.
struct Node {
    static constexpr NodeId kWholeRoot = 0;      ///< Stacks that reach their thread's start. Its frame is never shown.
    static constexpr NodeId kCutRoot = 1;        ///< Its frame is Marker::unknown_callers.
    static constexpr NodeId kStacklessRoot = 2;  ///< Its frame is Marker::no_stack.
    static constexpr NodeId kFirst = 3;
    NodeId parent = 0;
    FrameId frame = 0;
};

/// An amount of one metric, at one stack and time. Where a counter's costs come from overflows, their nodes hang under
/// the stackless root, and `samples` counts overflows.
struct Cost {
    NodeId node = 0;       ///< Never a root.
    uint32_t samples = 0;  ///< 0 for a cost that was measured without sampling.
    double value = 0;
    uint16_t slice = 0;   ///< Of the run's time, as format::Slices counts them.
    uint16_t region = 0;  ///< 0 for none.
    MetricId metric = kCpuTime;
    ActivityId activity = kCompute;
    LabelId label = 0;
    /// The variance of the samples' weights, over the square of their mean. It keeps confidence intervals the same
    /// however costs are added up, and doesn't change when `value` is scaled.
    double weight_variance = 0;

    /// The sum of the samples' squared weights.
    [[nodiscard]] double squares() const { return samples > 0 ? value * value / samples * (1 + weight_variance) : 0; }
    void set_squares(double squares) {
        constexpr double kRoundingError = 1e-12;
        const double variance = value * value > 0 ? squares * samples / (value * value) - 1 : 0;
        weight_variance = variance > kRoundingError ? variance : 0;
    }
};

/// Where a thread was when its process was killed, or when a running one was read.
struct LastPlace {
    enum class State : uint8_t {
        blocked,   ///< In a call that it had not come back from.
        spinning,  ///< All of its samples since then were in one wait, for MPI or for OpenMP.
        sampled,   ///< Most of its last samples were here. It may have gone on to sleep in a call that is not timed.
        parked,    ///< Blocked on a futex with no time limit, which the name of the call doesn't tell.
    };
    State state = State::sampled;
    NodeId node = 0;
    double since = 0;  ///< Seconds since its process's start. For `sampled`, when it was last seen.
};

/// How the kernel's tick treated a thread. docs/internals/clocks.md says what follows from each.
struct TickFacts {
    double period = 0;          ///< 0 if it is not known.
    double kernel_seconds = 0;  ///< The system time that ticks placed, at a rate above theirs.
    double paced_seconds = 0;   ///< How much it can have misled the samples of a thread that spins for it.
    double sleeps = 0;          ///< While they were frequent.
    double scatter = 0;  ///< Times the period, the variance of the sum of the weights of a thread that often sleeps.
    bool started_on_tick = false, may_spin_unseen = false;
};

struct Thread {
    uint32_t process = 0;
    int tid = 0;
    std::string name;
    std::optional<uint32_t> openmp_number;
    bool main = false;
    /// Asleep nearly all its life, and with --clock wall never in the user's code. It is no OpenMP thread, and a main
    /// thread only in a process that accompanies an MPI program.
    bool helper = false;
    double start = 0, end = 0;  ///< Seconds since the run's start.
    double cpu_seconds = 0;     ///< By the kernel's clock, not by samples.
    /// Spent before sampling began, and no part of `cpu_seconds`. It is "[start-up]" if the loader accounts for it.
    double startup_seconds = 0;
    double paused_seconds = 0;
    double overhead_seconds = 0;
    /// By metric: the exact figure of each event that was measured on this thread, which its costs combine to.
    std::vector<std::optional<double>> totals;
    std::vector<Cost> costs;
    double calibrated_overhead_seconds = 0;  ///< The part of `overhead_seconds` that was not measured in this run.
    /// What the collector used to start and end the process, and on threads of its own. The main thread holds it for
    /// its process, as a "[strobo]" cost. It is part of `overhead_seconds`, and no part of `cpu_seconds`.
    double collector_seconds = 0;
    /// The part of `cpu_seconds` that its samples may have given to the wrong code, by keeping step with the tick.
    double doubtful_seconds = 0;
    /// In the kernel's run queue, whatever the activity. It is a lower bound unless `unplaced_queue_seconds` is known.
    double queued_seconds = 0;
    std::optional<double> unplaced_queue_seconds;  ///< The part of that which no sample or yield has placed.
    CpuList allowed_cpus;
    std::optional<LastPlace> last_place;
    TickFacts tick;
    bool has_untimed_io = false;  ///< So much that its time off the CPU in no known call may be I/O.

    /// One record can stand for the CPU time of a process that none of its threads has: that of threads which the
    /// collector never saw, or what many threads took to end. The kernel's names are shorter than these.
    static constexpr std::string_view kUnseenName = "[unseen threads]", kEndsName = "[ends of threads]";
    [[nodiscard]] bool is_remainder() const { return name == kUnseenName || name == kEndsName; }
    [[nodiscard]] bool is_unseen() const { return name == kUnseenName; }

    [[nodiscard]] std::optional<double> total(MetricId metric) const {
        return metric < totals.size() ? totals[metric] : std::nullopt;
    }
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
    /// It has no end, was surely not running when it was read, and is no program that always ends unseen.
    bool was_killed = false;
    uint8_t exit_status = 0;    ///< Also 0 where it is not known.
    uint32_t broken_pipes = 0;  ///< How many of its children were killed by SIGPIPE.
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
    std::vector<Host> hosts;          ///< By name. Format 1 has none.
    /// NAME=VALUE, as the busiest process of the lowest rank had them. Only a short list of names is recorded.
    std::vector<std::string> variables;
};

struct MachineCode;

struct Profile {
    Run run;
    std::vector<Metric> metrics = clock_metrics();
    std::vector<Activity> activities = builtin_activities();
    std::vector<Module> modules;
    std::vector<SourceFile> files;
    std::vector<Function> functions;
    std::vector<Frame> frames;
    std::vector<Node> nodes;
    std::vector<Region> regions;   ///< The first stands for no region.
    std::vector<Label> labels{1};  ///< The first stands for no label.
    std::vector<Process> processes;
    std::vector<Thread> threads;
    /// Frames that differ only in their addresses are kept apart, which takes several times as many nodes and costs.
    bool has_addresses = false;
    /// Where a reader has joined neighbouring slices of time, the longest stretch that one now stands for.
    uint64_t joined_slice_nanoseconds = 0;
    /// Of as many sampled functions as the reading asked for. It may be null. See machine_code.h.
    std::shared_ptr<const MachineCode> machine_code;

    [[nodiscard]] const Frame& frame_at(NodeId node) const { return frames[nodes[node].frame]; }
    [[nodiscard]] const Function& function_at(NodeId node) const { return functions[frame_at(node).function]; }

    /// The metrics that are not clocks, in order.
    [[nodiscard]] std::vector<MetricId> events() const {
        std::vector<MetricId> ids;
        for (size_t id = 0; id < metrics.size(); ++id) {
            if (!metrics[id].is_clock()) ids.push_back(static_cast<MetricId>(id));
        }
        return ids;
    }
};

}  // namespace strobo::profile
