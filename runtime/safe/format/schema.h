#pragma once
// What a process writes about itself. Each blob holds one message in Protocol Buffers' wire format; the enums below
// number the fields. Readers skip fields they don't know. Numbers are varints, and "column" means packed varints.
// Stored profiles depend on every number here: give a new field the next free one, and never change or reuse one.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace strobo::format {

constexpr uint16_t kVersion = 2;
constexpr size_t kMaxEvents = 32;

/// A run is a folder of buckets, and a bucket has the files of some hosts: OUTPUT/run-*/BUCKET/HOST.blobs. The
/// processes of a host all append to its file. In format 1 each process had a file of its own.
constexpr char kRunPrefix[] = "run-";
constexpr char kBlobsSuffix[] = ".blobs";
/// HOST.live lies beside HOST.blobs while it holds the tables of a process that has not finished. See live_table.h.
constexpr char kLiveSuffix[] = ".live";
/// HOST.ranks lists the ranks that have joined the run on that host. No report needs it.
constexpr char kRanksSuffix[] = ".ranks";
/// HOST.told is empty, and says that a process has told the user that it could not write. No report needs it.
constexpr char kToldSuffix[] = ".told";
/// OUTPUT/binaries/KEY is a kept ELF file. KEY is the build id in hex, or "SIZE-MTIME_NS" for a file without one.
/// Where that folder is another user's, the files go to OUTPUT/binaries-UID.
constexpr char kBinariesFolder[] = "binaries";

enum class BlobKind : uint16_t {
    process = 1,  ///< The first of its process.
    modules = 2,
    samples = 3,
    end = 4,      ///< The last, unless an exec failed: then `resumed` follows and cancels it.
    resumed = 5,  ///< Empty.
    jit_map = 6,
    regions = 7,
    note = 8,
    open_waits = 9,  ///< From a process that has no live file. Each replaces the one before.
    amounts = 10,    ///< See amounts.h.
    python = 11,     ///< See python.h.
    jit_symbols = 12,
};

/// Little-endian. It is followed by a BlobOwner, from format 2 on, and then by `stored_size` bytes of content.
struct BlobHeader {
    static constexpr uint32_t kMagic = 0x42525453;  // "STRB"
    uint32_t magic;
    uint16_t version;
    BlobKind kind;
    uint32_t stored_size;
    uint32_t check;

    [[nodiscard]] constexpr uint32_t expected_check() const noexcept {
        const uint64_t fields = uint64_t{stored_size} << 32 | uint64_t{static_cast<uint16_t>(kind)} << 16 | version;
        return static_cast<uint32_t>((fields + 1) * 0x9e3779b97f4a7c15 >> 32);
    }
};

/// A zstd frame has a checksum of its own. Setting zstd up would cost a brief process more than all else that it
/// writes.
enum class Encoding : uint32_t { zstd = 0, plain = 1 };

struct BlobOwner {
    uint64_t process;  ///< Tells the process image from the others in the file.
    Encoding encoding;
    uint32_t check;

    [[nodiscard]] constexpr uint32_t expected_check(std::string_view content) const noexcept {
        constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
        uint64_t sum = std::rotl((process + 1) * kOdd, 29) ^ static_cast<uint32_t>(encoding);
        if (encoding == Encoding::plain) {
            for (const char byte : content) sum = std::rotl(sum * kOdd, 29) ^ static_cast<uint8_t>(byte);
        }
        return static_cast<uint32_t>(std::rotl(sum * kOdd, 29) * kOdd >> 32);
    }
};

enum class ProcessField : uint32_t {
    host = 1,
    pid = 2,
    parent_pid = 3,
    rank = 4,         ///< Absent outside a parallel job.
    job_size = 5,     ///< Absent when the launcher doesn't say.
    launcher = 6,     ///< Text, such as "Open MPI".
    rank_list = 7,    ///< The user's --ranks, as text; absent when every rank is profiled.
    argument = 8,     ///< Repeated: the command line.
    cpu_model = 9,    ///< Text.
    start_time = 10,  ///< Nanoseconds since 1970. Every other time in the file counts from here.
    rate = 11,        ///< Hz, as asked for.
    wall_clock = 12,  ///< 1 with --clock wall.
    stacks = 13,      ///< 0 with --no-stacks.
    source = 14,      ///< Text: what drives the samples.
    event = 15,       ///< Repeated text: the names, in column order.
    /// The process's CPU clock when sampling began, and when `strobo run` handed over (0 if it didn't). An exec keeps
    /// the clock, so time spent in the loader is the first less the second, or less the previous image's end.
    cpu_at_start = 16,
    cpu_at_launch = 17,
    forked = 18,        ///< 1 for the child of a fork, whose clocks start at zero.
    flush_age = 19,     ///< Nanoseconds of samples that a kill can lose. Absent when tables are kept in the live file.
    written_by = 20,    ///< Text: strobo's version.
    note = 21,          ///< Repeated text: what can't be measured, and why.
    step = 22,          ///< Tells one launch of ranks from the others in the run. Absent outside a parallel job.
    loading_cost = 23,  ///< Nanoseconds before `cpu_at_start` that went into loading the collector, by calibration.
    /// Repeated, one for each event: the kernel's count for the main thread at `cpu_at_start` and at `cpu_at_launch`,
    /// plus one. 0 for an event that the kernel does not count by itself.
    count_at_start = 24,
    count_at_launch = 25,
    /// The next four are known only for a rank, or for the process that opened the run. Lists of CPUs are text, as the
    /// kernel writes them: "0-3,8".
    online_cpus = 26,
    core = 27,       ///< Repeated list: the CPUs of one core, for the first few cores that the process may use.
    cpuset = 28,     ///< The list that its cgroup allows.
    cpu_quota = 29,  ///< Thousandths of a CPU that its cgroup may use. Absent if there is no limit.
    variable = 30,   ///< Repeated text, NAME=VALUE: those of `kRecordedVariables` that were set.
    amounts = 31,    ///< Bits of the amounts that it measures from its start: see amounts.h.
    tick = 32,       ///< Nanoseconds between the kernel's ticks.
    /// The widest floating-point vectors that the CPU and the kernel allow. Known where `online_cpus` is.
    vector_bits = 33,
    /// These three are known where `online_cpus` is. The limit is absent unless a cgroup has one below the host's
    /// bytes.
    host_memory = 34,
    memory_limit = 35,
    memory_cgroup = 36,  ///< The inode of the cgroup that has the limit.
    /// The most nanoseconds of CPU time that the loader can well have needed for this program's libraries.
    most_loading = 37,
};

/// The only part of the environment that a profile keeps.
constexpr std::string_view kRecordedVariables[] = {
    "SLURM_JOB_ID",
    "SLURM_JOB_NUM_NODES",
    "SLURM_CPUS_ON_NODE",
    "SLURM_CPUS_PER_TASK",
    "PBS_JOBID",
    "NCPUS",
    "LSB_JOBID",
    "LSB_DJOB_NUMPROC",
    "FLUX_JOB_ID",
    "OMP_NUM_THREADS",
    "OMP_PROC_BIND",
    "OMP_PLACES",
    "OMP_SCHEDULE",
    "OMP_WAIT_POLICY",
    "GOMP_CPU_AFFINITY",
    "KMP_AFFINITY",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "CUDA_VISIBLE_DEVICES",
};

enum class ModulesField : uint32_t {
    module = 1,  ///< Repeated ModuleField.
    /// Repeated paths of the files whose code is mapped, sampled or not. Only a process without perf_event has them.
    loaded_code = 2,
};

enum class ModuleField : uint32_t {
    id = 1,
    path = 2,      ///< Absolute, or "[vdso]".
    build_id = 3,  ///< Bytes; absent if it has none.
    file_size = 4,
    file_mtime = 5,  ///< Nanoseconds since 1970.
    collector = 6,   ///< 1 for the collector itself, whose frames are not the program's.
    real_path = 7,   ///< The file that was mapped, where `path` led to it through a link.
};

/// A module id and an address as the module's ELF file states it. Module 0 is no module: the address is absolute.
/// A caller's address is its return address less one, so every frame points into its own instruction.
struct Frame {
    static constexpr int kOffsetBits = 48;
    uint64_t bits;

    static constexpr Frame of(uint32_t module, uint64_t offset) noexcept {
        return {uint64_t{module} << kOffsetBits | (offset & ((uint64_t{1} << kOffsetBits) - 1))};
    }
    [[nodiscard]] constexpr uint32_t module() const noexcept { return static_cast<uint32_t>(bits >> kOffsetBits); }
    [[nodiscard]] constexpr uint64_t offset() const noexcept { return bits & ((uint64_t{1} << kOffsetBits) - 1); }
    constexpr bool operator==(const Frame&) const = default;
};

/// No address: the cost is known, its place is not.
constexpr Frame kNoFrame = Frame::of(0, 0);
/// Stands for the frames left out of the middle of a deep stack.
constexpr Frame kElidedFrames = Frame::of(0, 1);
/// Lies between an OpenMP worker's own frames and those of the code that opened its parallel region.
constexpr Frame kParallelRegion = Frame::of(0, 2);
/// An overflow entry here is no cost. It has the kernel's count for the thread that ended the process image, which an
/// exec keeps.
constexpr Frame kCountAtEnd = Frame::of(0, 3);

/// Stacks form a tree of nodes with two roots: one for stacks that reach the thread's start and one for the rest.
constexpr uint32_t kWholeRoot = 0;
constexpr uint32_t kCutRoot = 1;
constexpr uint32_t kFirstNode = 2;

/// What an entry's `value` measures.
enum class Measure : uint8_t {
    cpu = 0,      ///< Nanoseconds on the CPU. Only these entries and `audited` ones have counter deltas.
    off_cpu = 1,  ///< Nanoseconds asleep, and then waiting for a CPU. Format 1 has `queued` time here too.
    paused = 2,   ///< Nanoseconds on the CPU while the program had sampling paused.
    /// As `cpu`, sampled on the kernel's tick with no main task-clock.
    audited = 3,
    /// Nanoseconds in user mode, sampled off the tick. They cover the time of the `audited` entries a second time, and
    /// stand in for those where the two disagree.
    /// One with no samples says that the thread kept step with the tick for that long.
    audit = 4,
    queued = 5,  ///< Nanoseconds of waiting for a CPU that the thread had lost, or had yielded.
    /// No cost. The part of the `cpu` entries that ticks took in the kernel, for a task-clock that is faster than they.
    in_kernel = 6,
    /// No cost. Without perf_event: nanoseconds on the wall in which the thread kept step, a tick at most for a phase.
    paced = 7,
    /// Add the event's column number: events since the counter's last overflow, at an address with no stack.
    /// With `kNoFrame`, events known to have happened where no overflow could show.
    overflow = 8,
    amount = 128,  ///< Add an Amount's number: see amounts.h.
};

constexpr bool is_off_cpu(Measure measure) noexcept {
    return measure == Measure::off_cpu || measure == Measure::queued;
}

constexpr bool is_cpu_sample(Measure measure) noexcept {
    return measure == Measure::cpu || measure == Measure::audited;
}

/// What the thread's OpenMP runtime said it was doing. A runtime runs tasks while it waits, so this holds only when the
/// innermost frame outside libc, the vDSO and the collector belongs to the runtime, or when there is none.
enum class OpenMpState : uint8_t { none = 0, barrier = 1, idle = 2, lock = 3 };

/// One flush of one table. A table serves one thread at a time, and a thread's samples can lie in several.
enum class SamplesField : uint32_t {
    table = 1,
    batch = 2,  ///< Counts the table's flushes from 0.
    /// Nodes stay defined for the table's later batches. This is the id of the first new one; `kFirstNode` starts the
    /// table's tree afresh.
    first_node = 3,
    node_parent = 4,  ///< Column: the node's id less its parent's.
    node_module = 5,  ///< Column.
    node_offset = 6,  ///< Column.
    thread = 7,       ///< Repeated ThreadField. A thread's later records replace its earlier ones.
    event_count = 8,
    entry_thread = 9,    ///< Column: index into this blob's threads.
    entry_slice = 10,    ///< Column of zigzag differences from the entry before.
    entry_measure = 11,  ///< Column of Measure.
    entry_openmp = 12,   ///< Column of OpenMpState.
    entry_region = 13,   ///< Column: 0, or a region's id.
    entry_callers = 14,  ///< Column: the node of the innermost caller, or a root.
    entry_module = 15,   ///< Column.
    entry_offset = 16,   ///< Column.
    entry_samples = 17,  ///< Column. For time off the CPU, the number of waits.
    entry_value = 18,    ///< Column, zigzag. Times are in `kTimeUnit`s here.
    entry_deltas = 19,   ///< Repeated column, zigzag: one for each event.
    /// 1 if the table had no place in the live file, so a reader should not miss it there.
    outside_live_file = 20,
};

/// Blobs store times in microseconds: the lower digits are noise, and would not compress.
constexpr int64_t kTimeUnit = 1000;

/// The figures are as of `last_seen`, which for a killed thread can be one slice older than its entries.
enum class ThreadField : uint32_t {
    serial = 1,  ///< Unique in the process, unlike the tid. The main thread has 0.
    tid = 2,
    name = 3,
    openmp_number = 4,  ///< Absent unless the thread has been in a team.
    start = 5,
    last_seen = 6,
    cpu = 7,                   ///< Nanoseconds on the CPU since `start`.
    overhead = 8,              ///< Nanoseconds that the collector was measured to take on this thread.
    flags = 9,                 ///< ThreadFlag bits.
    event_total = 10,          ///< Column, zigzag: scaled where multiplexed.
    event_status = 11,         ///< Column of EventStatus bits.
    event_share = 12,          ///< Column: millionths of the thread's CPU time for which the event was really counted.
    calibrated_overhead = 13,  ///< Further nanoseconds that it took, by calibration.
    /// Nanoseconds of `cpu` that its samples may have given to the wrong code, by keeping step with the tick.
    doubtful_cpu = 14,
    /// Nanoseconds in the kernel's run queue, and those known to be stolen by a hypervisor. Absent unless the former
    /// were read, as the thread or its process ended.
    queued = 15,
    allowed_cpus = 16,  ///< Column of CpuRange, as far as it was read. Empty too for a set that takes over four ranges.
    /// Only in the process that opened the run: the nanoseconds of all its descendants that have been waited for since.
    children_cpu = 17,
    sleeps = 18,   ///< Its frequent sleeps, if those have made some of its weights count ticks and not CPU time.
    scatter = 19,  ///< Nanoseconds. Times a tick, it is the variance of the sum of those weights.
    /// The process's CPU clock less the collector's own part, as last read. It stands in for EndField's after a kill.
    process_cpu = 20,
};

/// Evenly spaced CPUs, in 32 bits.
struct CpuRange {
    uint32_t first : 13, count : 13, step : 6;
};

/// The blocking calls that were under way.
enum class OpenWaitsField : uint32_t { wait = 1 };  // repeated OpenWaitField

enum class OpenWaitField : uint32_t {
    serial = 1,  ///< These four are the thread's, as in ThreadField.
    tid = 2,
    start = 3,
    cpu = 4,
    since = 5,
    openmp = 6,  ///< OpenMpState.
    whole = 7,   ///< 1 if the stack reaches the thread's start.
    frame = 8,   ///< Column of Frame bits, from the blocking function outwards.
    parked = 9,  ///< 1 if it is a call of `syscall` that waits on a futex with no time limit.
};

enum ThreadFlag : uint32_t {
    thread_ended = 1,
    thread_without_timer = 2,       ///< The kernel refused a timer: no samples.
    thread_without_task_clock = 4,  ///< Sampled at the kernel's tick, below the rate asked for.
    /// It switched so often that what costs at each switch was closed for a time: the default events, or the
    /// task-clock that a rate above the tick needs.
    thread_events_closed = 8,
    thread_task_clock_closed = 16,
    /// It had no CPU timer, so no sample could fall in its system time.
    thread_user_mode_only = 32,
    thread_started_on_tick = 64,   ///< Only the tick sampled its first milliseconds.
    thread_may_spin_unseen = 128,  ///< It had no perf_event, and some other thread or process that it may spin for.
    thread_without_perf_event = 256,
    /// The same, and its process is no rank, was not forked, and has memory that an unrelated one can change.
    thread_may_spin_for_outsider = 512,
    /// For a tenth of its life or more, its reads and writes came too often to be timed.
    thread_with_untimed_io = 1024,
};

enum EventStatus : uint32_t {
    event_counted = 1,    ///< Without it, the event is missing on this thread.
    event_overflows = 2,  ///< Attribute it by the overflow entries, scaled to the total; otherwise by the deltas.
    event_lost = 4,       ///< Counting stopped early, so the total covers only `event_share` of the thread.
};

enum class Ending : uint8_t { exit = 0, exec = 1, stopped = 2 /* The process goes on without being sampled. */ };

enum class EndField : uint32_t {
    ending = 1,
    time = 2,
    cpu = 3,  ///< The process's CPU clock.
    lost_samples = 4,
    lost_cpu = 5,    ///< Nanoseconds that the lost samples stood for.
    lost_errno = 6,  ///< Why they could not be written.
    /// Nanoseconds of `cpu` that the collector took outside the sampled threads' time: measured, and by calibration.
    own_cpu = 7,
    own_calibrated_cpu = 8,
    reason = 9,         ///< Text: why sampling stopped, or the program that an exec was to start.
    exit_status = 10,   ///< Left out if it is 0 or not known.
    broken_pipes = 11,  ///< How many of the children that it waited for were killed by SIGPIPE.
};

/// Consecutive pieces of the process's perf-PID.map. A piece at offset 0 starts the text afresh.
enum class JitMapField : uint32_t { offset = 1, text = 2 };

/// The functions that a JIT compiler has published for debuggers. One can come more than once.
enum class JitSymbolsField : uint32_t { symbol = 1 };  // repeated JitSymbolField
enum class JitSymbolField : uint32_t { start = 1, size = 2, name = 3 };

enum class RegionsField : uint32_t { name = 1, totals = 2 };  // repeated RegionNameField and RegionTotalsField
enum class RegionNameField : uint32_t { id = 1, parent = 2, name = 3 };
/// Exact figures of one region on one thread. Later records replace earlier ones.
enum class RegionTotalsField : uint32_t {
    id = 1,
    tid = 2,
    calls = 3,
    wall = 4,
    cpu = 5,
    event_name = 6,
    event_count = 7 /* zigzag */
};

enum class NoteField : uint32_t {
    text = 1,
    from_program = 2 /* 1 if the program added it */,
    loss = 3 /* 1 if it tells of one */
};

/// Entries are also keyed by a slice of time. Slices are 50 ms wide at first, and never wider than 1/64 of the time
/// since the start, so a timeline stays detailed while a long run adds only 64 of them each time its length doubles.
struct Slices {
    static constexpr uint64_t kNarrowest = 50'000'000;
    static constexpr uint32_t kPerDoubling = 64;

    static constexpr uint32_t at(uint64_t nanoseconds) noexcept {
        const uint64_t step = nanoseconds / kNarrowest;
        const auto shift = static_cast<uint32_t>(std::bit_width(step / (uint64_t{2} * kPerDoubling)));
        return shift * kPerDoubling + static_cast<uint32_t>(step >> shift);
    }
    static constexpr uint64_t start_of(uint32_t slice) noexcept {
        const uint32_t shift = slice < 2 * kPerDoubling ? 0 : slice / kPerDoubling - 1;
        return (uint64_t{slice - shift * kPerDoubling} << shift) * kNarrowest;
    }
    /// A century.
    static constexpr uint32_t kLast = 2000;
};

}  // namespace strobo::format
