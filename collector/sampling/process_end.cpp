#include "collector/sampling/process_end.h"

#include "collector/sampling/thread_pool.h"
#include "collector/store/jit_map.h"
#include "collector/system/log.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

Claim ending_claim;
std::atomic<bool> has_exited;

struct ThreadStatus {
    bool found;
    rusage usage;
    Text<32> name;
};

/// Only a thread itself can call getrusage for it.
ThreadStatus read_thread_status(int tid) noexcept {
    ThreadStatus status{};
    char buffer[1024];
    std::string_view text = File(Text<64>("/proc/self/task/", tid, "/stat").c_str(), O_RDONLY).read_at(0, buffer);
    take_field(text, '(');
    const size_t name_end = text.rfind(')');
    if (name_end == std::string_view::npos) return status;
    status.name.append({text.data(), name_end});
    text.remove_prefix(name_end);
    for (int field = 2; field <= 12; ++field) {
        const auto value = static_cast<long>(number_in(take_field(text, ' ')));
        if (field == 10) status.usage.ru_minflt = value;
        if (field == 12) status.usage.ru_majflt = value;
    }
    File(Text<64>("/proc/self/task/", tid, "/status").c_str(), O_RDONLY).find_line([&](std::string_view line) {
        const std::string_view key = take_field(line, ':');
        if (key == "voluntary_ctxt_switches") status.usage.ru_nvcsw = static_cast<long>(number_in(line));
        if (key == "nonvoluntary_ctxt_switches") status.usage.ru_nivcsw = static_cast<long>(number_in(line));
        return status.found = key == "nonvoluntary_ctxt_switches";
    });
    return status;
}

template <typename Visit>
void for_each_seized(Visit visit) noexcept {
    for (ThreadSlot* slot : all_slots()) {
        if (slot != nullptr && slot->seized) visit(*slot);
    }
}

/// A thread that does not give way is left out, and its table stays in the live file. True if there is none.
bool seize_threads() noexcept {
    bool all = true;
    for (ThreadSlot* slot : all_slots()) {
        if (slot == nullptr) continue;
        // The caller's own claim can be held only by code that a handler of the program's has interrupted.
        const bool is_own = &slot->thread == this_thread;
        slot->seized = slot->thread.claim.take_within(is_own ? 0 : 2 * kSecond) || is_own;
        all &= slot->seized;
    }
    return all;
}

void write_last_blobs(format::Ending ending, bool all_seized, const ThreadStatus& own, SampledThread* caller) noexcept {
    for_each_seized([&](ThreadSlot& slot) {
        SampledThread& thread = slot.thread;
        thread.table.stay_in_place();
        if (thread.tid() == 0) return;
        const ThreadStatus status = &thread == caller ? own : read_thread_status(thread.tid());
        thread.settle(status.found ? &status.usage : nullptr, status.name.view());
    });
    BlobWriter writer;
    bool all_stored = all_seized;
    ThreadTable::Loss lost{};
    for_each_seized([&](ThreadSlot& slot) {
        if (!slot.thread.table.is_open()) return;
        all_stored &= slot.thread.table.flush(writer) == 0;
        const ThreadTable::Loss loss = slot.thread.table.loss();
        lost = {lost.samples + loss.samples, lost.nanoseconds + loss.nanoseconds, std::max(lost.error, loss.error)};
    });
    store_jit_map(writer);
    if (const std::string_view note = refused_events_note(); !note.empty()) {
        writer.write(format::BlobKind::note,
                     [&](format::Message& message) { message.text(format::NoteField::text, note); });
    }
    const int error = writer.write(format::BlobKind::end, [&](format::Message& message) {
        using Field = format::EndField;
        message.number(Field::ending, static_cast<uint64_t>(ending));
        message.number(Field::time, this_process.age());
        message.number(Field::cpu, read_clock(CLOCK_PROCESS_CPUTIME_ID));
        if (lost.samples == 0) return;
        message.number(Field::lost_samples, lost.samples);
        message.number(Field::lost_cpu, lost.nanoseconds);
        message.number(Field::lost_errno, lost.error);
    });
    if (error == 0 && all_stored && live_file_path() != nullptr) raw_call(SYS_unlinkat, AT_FDCWD, live_file_path(), 0);
    debug(ending == format::Ending::exit ? "finished for exit" : "finished for exec");
}

/// False if another thread is at it.
bool finish_profile(format::Ending ending) noexcept {
    if (!this_process.is_caller() || has_exited || !ending_claim.take_within(5 * kSecond)) return false;
    run_aside([&] {
        const ThreadStatus own{true, own_usage(), Text<32>(OwnName().text)};
        const bool all_seized = seize_threads();
        SampledThread* caller = this_thread;
        // Its signal could otherwise be left pending for the next program.
        if (caller != nullptr) caller->stop_clock();
        // A child that only forked to exec has nothing to say: the next program accounts for its time.
        if (ending == format::Ending::exec && !profile_file_exists()) return;
        for_each_seized([](ThreadSlot& slot) {
            if (slot.thread.tid() != 0) slot.thread.read_counters();
        });
        run_errand([&] { write_last_blobs(ending, all_seized, own, caller); });
    });
    return true;
}

}  // namespace

void finish_for_exit() noexcept {
    if (finish_profile(format::Ending::exit)) has_exited = true;
}

bool process_has_exited() noexcept { return has_exited; }

FinishedForExec::FinishedForExec() noexcept : finished_(finish_profile(format::Ending::exec)) {}

FinishedForExec::~FinishedForExec() {
    if (!finished_) return;
    run_aside([] {
        if (profile_file_exists()) write_blob(format::BlobKind::resumed, [](format::Message&) {});
        if (this_thread != nullptr) this_thread->restart_clock();
        for_each_seized([](ThreadSlot& slot) {
            slot.seized = false;
            slot.thread.table.find_place_again();
            slot.thread.claim.release();
        });
    });
    ending_claim.release();
}

void forget_ending_after_fork() noexcept {
    ending_claim.release();
    has_exited = false;
}

}  // namespace strobo::collector
