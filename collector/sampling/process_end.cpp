#include "collector/sampling/process_end.h"

#include <utility>
#include "collector/files/descriptors.h"
#include "collector/files/io_totals.h"
#include "collector/sampling/spin_signs.h"

#include "collector/sampling/thread_life.h"
#include "collector/sources/resident_memory.h"
#include "collector/store/store.h"
#include "collector/system/errand.h"
#include "collector/system/log.h"
#include "collector/system/this_process.h"
#include "runtime/safe/format/loss_cause.h"

namespace strobo::collector {
namespace {

using format::Ending;

std::atomic<bool> is_finished, has_exited, told_of_loss;

struct ThreadStatus {
    bool found;
    rusage usage;
    Text<32> name;
};

/// Only a thread itself can call getrusage for it.
ThreadStatus read_thread_status(const FileAccess& access, int tid) noexcept {
    ThreadStatus status{};
    char buffer[1024];
    std::string_view text =
        File(access, Text<64>("/proc/self/task/", tid, "/stat").c_str(), O_RDONLY).read_at(0, buffer);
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
    File(access, Text<64>("/proc/self/task/", tid, "/status").c_str(), O_RDONLY).find_line([&](std::string_view line) {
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

/// A thread that does not give way is left out.
void seize_threads() noexcept {
    for (ThreadSlot* slot : all_slots()) {
        if (slot == nullptr) continue;
        // The caller's own claim can be held only by code that a handler of the program's has interrupted.
        const bool is_own = is_own_slot(*slot);
        slot->seized = slot->thread.claim.take_within(is_own ? 0 : 2 * kSecond) || is_own;
    }
}

int write_last_blobs(const FileAccess& access, Finish finish, const ThreadStatus& own) noexcept {
    record_rest_of_io(access);
    record_last_loaded_code(access);
    bool is_first = true;
    for_each_seized([&](ThreadSlot& slot) {
        SampledThread& thread = slot.thread;
        if (thread.tid() == 0) return;
        if (std::exchange(is_first, false)) settle_resident_memory(access, thread);
        const ThreadStatus status = thread.tid() == finish.tid ? own : read_thread_status(access, thread.tid());
        thread.settle(access, status.found ? &status.usage : nullptr, status.name.view());
        // Thousands of threads fill many tables.
        constexpr uint32_t kThreadsBetweenFlushes = 64;
        if (slot.number % kThreadsBetweenFlushes == kThreadsBetweenFlushes - 1) store_sealed_tables(access);
    });
    finish.note = refused_events_note();
    if (finish.ending == Ending::exec && pinned_descriptor >= 0 && !new_program_could_write(access)) {
        finish.loss =
            "A process gave up its access to the output directory, as by setuid or chroot, so the program that it then "
            "started has no samples.";
    }
    return close_store(access, finish);
}

/// The caller has a WriterHold. False if the profile was finished already.
bool finish_profile(Ending ending, std::string_view reason, uint8_t exit_status = 0) noexcept {
    bool finished = false;
    run_aside([&](const OwnStack& context) {
        // With signals blocked, so no handler can find the work half done.
        if (is_finished.exchange(true)) return;
        finished = true;
        const Writing writing;
        const auto tid = static_cast<int>(raw_call(SYS_gettid));
        const ThreadStatus own{true, own_usage(), Text<32>(OwnName().text)};
        seize_threads();
        for_each_seized([&](ThreadSlot& slot) {
            if (slot.thread.tid() == 0) return;
            // After an exec a signal that is left pending would reach the next program. At an exit it can't.
            if (ending == Ending::stopped || slot.thread.tid() == tid) slot.thread.stop_clock();
            slot.thread.read_counters();
        });
        // A child that only forked to exec has nothing to say: the next program accounts for its time.
        const bool has_counts = this_thread != nullptr && this_thread->counting.has_news;
        if (ending == Ending::exec && !has_anything_to_say() && !has_counts && pinned_descriptor < 0) return;
        check_trusted_descriptors(context);
        const Finish finish{.ending = ending,
                            .reason = reason,
                            .began_at_cpu = read_clock(thread_clock(0)),
                            .tid = tid,
                            .exit_status = exit_status,
                            .broken_pipes = children_with_broken_pipes};
        int error = 0;
        bool tells = false;
        with_file_access(context, pinned_descriptor, [&](const FileAccess& access) {
            error = write_last_blobs(access, finish, own);
            tells = error != 0 && !told_of_loss.exchange(true) && is_first_to_tell(access);
        });
        if (tells) {
            tell_user("part of the profile cannot be written to ", output_folder(), ": ", format::loss_cause(error));
        }
        debug(ending == Ending::exit ? "finished for exit" : ending == Ending::exec ? "finished for exec" : "stopped");
    });
    return finished;
}

}  // namespace

void finish_for_exit(long status) noexcept {
    if (is_confined || has_exited || !this_process.is_caller()) return;
    const WriterHold hold;
    if (!hold) return;
    finish_profile(Ending::exit, {}, static_cast<uint8_t>(status));
    has_exited = true;
    hold.keep_for_good();
}

bool process_has_exited() noexcept { return has_exited; }

FinishedUnlessItFails::FinishedUnlessItFails(Ending ending, std::string_view reason) noexcept : ending_(ending) {
    if (is_confined || !this_process.is_caller()) return;
    finished_ = !has_exited && hold_.emplace() && finish_profile(ending, reason);
    if (ending != Ending::stopped) return;
    is_confined = true;
    // Another thread may be on its way out of a handler or a wrapper, with a system call still to make.
    if (program_has_threads) sleep_for(5 * kMillisecond);
}

void FinishedUnlessItFails::it_succeeded() noexcept {
    if (hold_) hold_->keep_for_good();
    finished_ = false;
}

FinishedUnlessItFails::~FinishedUnlessItFails() {
    if (!finished_) return;
    is_confined = false;
    run_aside([&](const OwnStack& context) {
        const Writing writing;
        if (has_anything_to_say()) with_file_access(context, pinned_descriptor, reopen_store);
        const long tid = raw_call(SYS_gettid);
        for_each_seized([&](ThreadSlot& slot) {
            if (slot.thread.tid() != 0 && (ending_ == Ending::stopped || slot.thread.tid() == tid))
                slot.thread.restart_clock(context);
            slot.seized = false;
            slot.thread.claim.release();
        });
        is_finished = false;
    });
}

void forget_ending_after_fork() noexcept {
    is_finished = has_exited = false;
    children_with_broken_pipes = 0;
}

}  // namespace strobo::collector
