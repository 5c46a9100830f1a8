#include "collector/files/io_totals.h"

#include "collector/files/brief_command.h"
#include "collector/files/descriptors.h"
#include "collector/files/file_names.h"
#include "collector/sampling/recorder.h"
#include "collector/sampling/thread_pool.h"
#include "collector/system/file.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

constexpr format::Stack kStackOfNoCall{{&format::kNoFrame, 1}, false};

/// The kernel keeps totals for the process and for each thread. Only the process's have its children.
struct IoScope {
    std::atomic<int64_t> collector_did[std::tuple_size_v<IoFigures>];
    std::optional<IoFigures> at_start;
} whole_process, main_thread_alone;

long faults_of_children_at_start;

/// Every thread and child takes some, so these tell whether there has been one.
long faults_of(int who) noexcept {
    rusage usage{};
    raw_call(SYS_getrusage, who, &usage);
    return usage.ru_minflt;
}

/// It runs on the writer's thread too, which has no thread-local storage.
void count_own_transfer(long number, long result) noexcept {
    const bool is_main_thread = raw_call(SYS_gettid) == this_process.pid;
    const auto add = [&](Direction direction) {
        for (IoScope* scope : {&whole_process, &main_thread_alone}) {
            if (scope == &main_thread_alone && !is_main_thread) return;
            ++scope->collector_did[static_cast<size_t>(direction)];
            scope->collector_did[static_cast<size_t>(direction) + 1] += std::max(result, 0L);
        }
    };
    if (result == -EBADF) return;
    if (number != SYS_write && number != SYS_pwrite64) add(Direction::in);
    if (number != SYS_read && number != SYS_pread64) add(Direction::out);
}

/// The kernel's totals without the collector's part.
std::optional<IoFigures> read_totals(const FileAccess& access, const IoScope& scope) noexcept {
    IoFigures totals{};
    // The kernel counts this very reading only afterwards.
    for (size_t i = 0; i < totals.size(); ++i) totals[i] = -scope.collector_did[i];
    const Text<64> path =
        &scope == &whole_process ? Text<64>("/proc/self/io") : Text<64>("/proc/self/task/", this_process.pid, "/io");
    char buffer[256];
    std::string_view text = File(access, path.c_str(), O_RDONLY).read_at(0, buffer);
    if (!text.starts_with("rchar:")) return std::nullopt;
    using enum format::Amount;
    for (const format::Amount amount : {read_bytes, written_bytes, reads, writes}) {
        take_field(text, ':');
        totals[static_cast<size_t>(amount)] += static_cast<int64_t>(number_in(text));
    }
    return totals;
}

void take_away(IoFigures& figures, const IoFigures& part) noexcept {
    for (size_t i = 0; i < figures.size(); ++i) figures[i] -= part[i];
}

void take_away(IoFigures& figures, const FileWork& work) noexcept {
    take_away(figures, work.on_files);
    for (const IoFigures& channel : work.on_channels) take_away(figures, channel);
}

std::optional<IoFigures> rest_of_io(const FileAccess& access, const SampledThread& first) noexcept {
    const bool is_whole = faults_of(RUSAGE_CHILDREN) == faults_of_children_at_start;
    const IoScope& scope = is_whole ? whole_process : main_thread_alone;
    if (!scope.at_start || (!is_whole && first.tid() != this_process.pid)) return std::nullopt;
    std::optional<IoFigures> rest = read_totals(access, scope);
    if (!rest) return std::nullopt;
    take_away(*rest, *scope.at_start);
    for (const ThreadSlot* slot : all_slots()) {
        if (slot != nullptr && (is_whole || &slot->thread == &first)) take_away(*rest, slot->thread.files);
    }
    // A call whose figures are unknown counts as one, although it may have made none.
    return std::ranges::min(*rest) < 0 ? std::nullopt : rest;
}

/// The main thread, if it is still there.
SampledThread* first_seized_thread() noexcept {
    SampledThread* first = nullptr;
    for (ThreadSlot* slot : all_slots()) {
        if (slot == nullptr || !slot->seized || slot->thread.tid() == 0) continue;
        if (slot->thread.tid() == this_process.pid) return &slot->thread;
        if (first == nullptr) first = &slot->thread;
    }
    return first;
}

}  // namespace

void begin_io_totals(const FileAccess& access) noexcept {
    on_own_transfer = count_own_transfer;
    faults_of_children_at_start = faults_of(RUSAGE_CHILDREN);
    const bool has_been_alone = faults_of_children_at_start == 0 &&
                                faults_of(RUSAGE_SELF) == faults_of(RUSAGE_THREAD) &&
                                raw_call(SYS_gettid) == this_process.pid;
    whole_process.at_start = read_totals(access, whole_process);
    main_thread_alone.at_start = has_been_alone ? whole_process.at_start : read_totals(access, main_thread_alone);
    look_at_program_path();
}

void restart_files_after_fork() noexcept {
    faults_of_children_at_start = 0;
    for (IoScope* scope : {&whole_process, &main_thread_alone}) {
        for (std::atomic<int64_t>& figure : scope->collector_did) figure = 0;
        scope->at_start = IoFigures{};
    }
    forget_descriptors(0, ~0U);
    forget_file_names();
    forget_standard_files();
    may_be_brief_command = is_system_program;
}

void record_channel_counts(AmountSink& sink, FileWork& work) noexcept {
    for (size_t channel = 0; channel < kChannels; ++channel) {
        for (size_t i = 0; i < std::tuple_size_v<IoFigures>; ++i) {
            const int64_t total = std::atomic_ref(work.on_channels[channel][i]).load(std::memory_order_relaxed);
            const int64_t news = total - std::exchange(work.recorded_on_channels[channel][i], total);
            if (news == 0) continue;
            sink.add(kStackOfNoCall, static_cast<format::Amount>(i), label_of(static_cast<Channel>(channel)), 0, news);
        }
    }
}

void record_rest_of_io(const FileAccess& access) noexcept {
    SampledThread* thread = first_seized_thread();
    if (thread == nullptr) return;
    const std::optional<IoFigures> rest = rest_of_io(access, *thread);
    if (rest && std::ranges::max(*rest) <= 0) return;
    // Where the kernel doesn't tell, only a lower bound is known: the loader has read something.
    IoFigures figures = rest.value_or(IoFigures{1});
    const format::Label label =
        rest ? format::Label{}
             : format::Label::of(format::LabelKind::file_bytes_unknown, label_for_rest(access).number());
    constexpr auto kWritten = static_cast<size_t>(format::Amount::written_bytes);
    const auto doubtful = !rest || figures[kWritten] > 0 ? files_of_unseen_writes(access) : StandardFiles{};
    Recorder recorder(access, *thread, this_process.age());
    for (const format::Label file : doubtful) {
        if (!file) continue;
        // One byte of the rest carries the mark. A report gives it back to the rest, so the column still adds up.
        recorder.add_amount(kStackOfNoCall, format::Amount::written_bytes,
                            format::Label::of(format::LabelKind::file_bytes_unknown, file.number()), 0, {0, 1});
        --figures[kWritten];
        ++thread->files.on_files[kWritten];
    }
    for (size_t i = 0; i < figures.size(); ++i) {
        if (figures[i] <= 0) continue;
        recorder.add_amount(kStackOfNoCall, static_cast<format::Amount>(i), label, 0, {0, figures[i]});
        // An exec can fail, and the process then ends a second time.
        thread->files.on_files[i] += figures[i];
    }
}

}  // namespace strobo::collector
