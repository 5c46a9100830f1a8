#include "collector/sources/resident_memory.h"

#include "collector/sampling/recorder.h"
#include "collector/store/process_record.h"
#include "collector/store/writer.h"
#include "collector/system/file.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

constexpr int64_t kKibibyte = 1024, kMebibyte = 1024 * kKibibyte;

/// A mark is recorded again once it has risen by one part in this many. So a process has a few hundred entries at most.
constexpr int64_t kFineStep = 64, kCoarseStep = 8, kAnyRise = INT64_MAX;

class HighWaterMark {
public:
    [[nodiscard]] bool has_risen_to(int64_t bytes, int64_t step) const noexcept {
        const int64_t recorded = recorded_.load(std::memory_order_relaxed);
        return bytes > recorded + recorded / step;
    }

    /// The entries of one slice add up to the mark.
    void record(Recorder& recorder, format::Amount amount, int64_t bytes) noexcept {
        const uint32_t slice = format::Slices::at(recorder.now());
        if (!has_risen_to(bytes, kAnyRise) || !recorder.has_table()) return;
        const int64_t rest = bytes - (slice == slice_ ? recorded_.load() : 0);
        recorder.add_amount({{&format::kNoFrame, 1}, false}, amount, {}, 0, {0, rest});
        recorded_ = bytes;
        slice_ = slice;
    }

    void forget() noexcept { recorded_ = slice_ = 0; }

private:
    std::atomic<int64_t> recorded_;
    uint32_t slice_ = 0;
};

/// The highest figures that /proc/self/status has had, and what it took to get them.
struct MemoryStatus {
    std::atomic<int64_t> peak, swapped, shared;
    std::atomic<int64_t>
        swap_faults;  ///< Major faults while the process had pages in swap, that are yet to be recorded.
    long major_faults;
    std::atomic<bool> is_wanted;
    std::atomic<Nanoseconds> next_wanted, next_routine;
};
constinit MemoryStatus memory_status{};

/// These need `marks_claim` to record.
constinit HighWaterMark resident_mark, swapped_mark, shared_mark;
Claim marks_claim;

int64_t inherited_peak;
std::atomic<bool> is_growing;

/// The thread's counts when it last asked for the status.
constinit thread_local long minor_faults_seen = 0, major_faults_seen = 0;

bool shows_own_peak(const rusage& usage) noexcept { return usage.ru_maxrss * kKibibyte > inherited_peak; }

int64_t peak_by(const rusage& usage) noexcept {
    return std::max<int64_t>(shows_own_peak(usage) ? usage.ru_maxrss * kKibibyte : 0, memory_status.peak);
}

rusage usage_of_process() noexcept {
    rusage usage{};
    raw_call(SYS_getrusage, RUSAGE_SELF, &usage);
    return usage;
}

void read_memory_status(const FileAccess& access) noexcept {
    int64_t peak = 0, swapped = 0, shared = 0;
    // /proc/self has no figures once the main thread has ended.
    File(access, "/proc/thread-self/status", O_RDONLY).find_line([&](std::string_view line) {
        const std::string_view key = take_field(line, ':');
        const auto bytes = [&] { return static_cast<int64_t>(number_in(line)) * kKibibyte; };
        if (key == "VmHWM") peak = bytes();
        if (key == "RssFile" || key == "RssShmem") shared += bytes();
        if (key == "VmSwap") swapped = bytes();
        return key == "VmSwap";
    });
    MemoryStatus& known = memory_status;
    const long major_faults = usage_of_process().ru_majflt;
    if (swapped > 0) known.swap_faults += major_faults - known.major_faults;
    known.major_faults = major_faults;

    // A process whose faults change nothing is looked at ever less often.
    const Nanoseconds now = this_process.age();
    const bool has_changed = peak > known.peak + known.peak / kFineStep || swapped > known.swapped;
    known.next_wanted = now + std::max(50 * kMillisecond, has_changed ? now / 64 : now / 4);
    known.next_routine = now + 10 * kSecond;
    known.peak = std::max<int64_t>(known.peak, peak);
    known.swapped = std::max<int64_t>(known.swapped, swapped);
    // Every program maps a few libraries.
    if (shared > 8 * kMebibyte && shared > peak / 32) known.shared = std::max<int64_t>(known.shared, shared);
}

void ask_for_status_if_needed(const rusage& usage) noexcept {
    constexpr long kManyMinorFaults = 128, kManyMajorFaults = 32;
    constexpr int64_t kLargeProcess = 64 * kMebibyte;
    // A program that a shell has started can't grow by more than this before it shows its own peak.
    constexpr int64_t kSmallGap = 4 * kMebibyte;
    const int64_t known = memory_status.peak;
    const bool may_have_changed = shows_own_peak(usage) ? peak_by(usage) > std::max(kLargeProcess, known + known / 4)
                                                        : inherited_peak > known + kSmallGap &&
                                                              usage.ru_minflt - minor_faults_seen >= kManyMinorFaults;
    if (!may_have_changed && usage.ru_majflt - major_faults_seen < kManyMajorFaults) return;
    if (this_process.age() < memory_status.next_wanted || memory_status.is_wanted.exchange(true)) return;
    minor_faults_seen = usage.ru_minflt;
    major_faults_seen = usage.ru_majflt;
    want_writer(0);
}

void record_marks(const OwnStack& context, SampledThread& thread, int64_t peak, Nanoseconds cpu,
                  bool is_last) noexcept {
    const bool resident_is_due = resident_mark.has_risen_to(peak, is_last ? kAnyRise : kFineStep);
    const bool swapped_is_due = swapped_mark.has_risen_to(memory_status.swapped, is_last ? kAnyRise : kCoarseStep);
    const bool shared_is_due = shared_mark.has_risen_to(memory_status.shared, kCoarseStep);
    if (!resident_is_due && !swapped_is_due && !shared_is_due && memory_status.swap_faults == 0) return;
    if (!marks_claim.try_take()) return;
    // The time is read after the claim is taken, so that the slices never go backwards.
    Recorder recorder(context, thread, this_process.age(), cpu, !is_last);
    using enum format::Amount;
    if (resident_is_due) resident_mark.record(recorder, resident_bytes, peak);
    if (swapped_is_due) swapped_mark.record(recorder, swapped_bytes, memory_status.swapped);
    if (shared_is_due) shared_mark.record(recorder, shared_bytes, memory_status.shared);
    if (const int64_t faults = memory_status.swap_faults.exchange(0))
        recorder.add_amount({{&format::kNoFrame, 1}, false}, swap_faults, {}, 0, {0, faults});
    marks_claim.release();
}

}  // namespace

void begin_resident_memory(bool was_forked) noexcept {
    const rusage usage = usage_of_process();
    // A fork starts the mark afresh.
    inherited_peak = was_forked ? 0 : usage.ru_maxrss * kKibibyte;
    MemoryStatus& known = memory_status;
    known.peak = known.swapped = known.shared = known.swap_faults = known.next_wanted = known.next_routine = 0;
    known.is_wanted = is_growing = false;
    known.major_faults = major_faults_seen = usage.ru_majflt;
    minor_faults_seen = usage.ru_minflt;
    for (HighWaterMark* mark : {&resident_mark, &swapped_mark, &shared_mark}) mark->forget();
    marks_claim.release();
}

void review_resident_memory(const OwnStack& context, SampledThread& thread, const rusage& usage,
                            Nanoseconds cpu) noexcept {
    const int64_t peak = peak_by(usage);
    if (!is_growing.load(std::memory_order_relaxed) && resident_mark.has_risen_to(peak, kFineStep)) is_growing = true;
    record_marks(context, thread, peak, cpu, false);
    ask_for_status_if_needed(usage);
}

void review_resident_memory_before_wait() noexcept {
    if (!is_growing.load(std::memory_order_relaxed) || is_confined) return;
    const rusage usage = own_usage();
    if (!resident_mark.has_risen_to(peak_by(usage), kFineStep)) return is_growing.store(false);
    with_this_thread([&](const OwnStack& context, SampledThread& thread) {
        record_marks(context, thread, peak_by(usage), cpu_time_in(usage) - thread.cpu_at_start, false);
    });
}

void read_memory_status_if_due(const FileAccess& access) noexcept {
    if (!memory_status.is_wanted && this_process.age() < memory_status.next_routine) return;
    read_memory_status(access);
    memory_status.is_wanted = false;
}

void settle_resident_memory(const FileAccess& access, SampledThread& thread) noexcept {
    // A script's brief commands are not worth a file each. Those that stayed below the inherited mark have no figure.
    if (this_process_speaks_of_host() || this_process.age() > kLastingProcess) read_memory_status(access);
    record_marks(access, thread, peak_by(own_usage()), Recorder::kNotRead, true);
}

}  // namespace strobo::collector
