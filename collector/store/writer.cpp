#include "collector/store/writer.h"

#include <linux/futex.h>
#include <unistd.h>

#include "collector/store/module_records.h"
#include "collector/store/store.h"
#include "collector/system/architecture.h"
#include "collector/system/errand.h"
#include "collector/system/file.h"
#include "collector/system/log.h"
#include "collector/system/own_memory.h"
#include "collector/system/own_stack.h"
#include "collector/system/own_thread.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

constexpr int kRoleTaken = 1, kMoreWork = 2;
std::atomic<int> role;
std::atomic<int> waiting_for_hold;
std::atomic<int> records_sent, records_stored;
std::atomic<bool> is_sleeping, holder_is_writing, is_held_for_good;
constinit std::atomic<Nanoseconds> wanted_at{kNever};
constinit thread_local int hold_depth = 0;

struct WriterMemory {
    char stack[2 * kOwnStackBytes];
    /// Stands where libc's control block would, since hardened code reads its stack guard from there. The thread that
    /// started the writer may end before it, and take its own along.
    uintptr_t control_block[32];
};

/// There are two, since one may still be on its way out when the next is needed.
struct WriterThread {
    WriterMemory* memory;
    std::atomic<int> tid;  ///< Set once it has had a CPU, until it is known to be gone.
    std::atomic<int> running;
};
constinit WriterThread writer_threads[2]{};

/// When copying must stop, although it is not finished.
Nanoseconds copying_ends = kNever;
Nanoseconds next_due = kNever;
Nanoseconds absent_until = -kSecond;

void give_role_back() noexcept {
    if ((role.exchange(0) & kMoreWork) != 0) want_writer(0);
}

void store_and_do_chores(const FileAccess& access) noexcept {
    const int sent = records_sent;
    next_due = store_what_is_due(access);
    if (records_stored.exchange(sent) != sent) raw_call(SYS_futex, &records_stored, FUTEX_WAKE_PRIVATE, INT32_MAX);
    slow_chore(access);
}

/// Copying a binary can take long, so other work is done in between.
bool between_copying_steps(const FileAccess& access) noexcept {
    constexpr Nanoseconds kGrace = 10 * kMillisecond;
    const Nanoseconds now = this_process.age();
    if (waiting_for_hold > 0) copying_ends = std::min(copying_ends, now + kGrace);
    if (now >= copying_ends) return false;
    if ((role.fetch_and(~kMoreWork) & kMoreWork) != 0 || now >= next_due) store_and_do_chores(access);
    return true;
}

/// Sets `next_due`.
void do_round(const FileAccess& access) noexcept {
    role.fetch_and(~kMoreWork);
    store_and_do_chores(access);
    if (!keep_met_binaries(access, pending_blobs(), between_copying_steps)) next_due = this_process.age();
}

void sleep_until_due() noexcept {
    const timespec time = timespec_of(std::max<Nanoseconds>(next_due - this_process.age(), 0));
    is_sleeping = true;
    raw_call(SYS_futex, &role, FUTEX_WAIT_PRIVATE, kRoleTaken, &time);
    is_sleeping = false;
}

void serve(const FileAccess& access) noexcept {
    Nanoseconds counted = 0;
    for (copying_ends = kNever;;) {
        // A holder that is finishing the profile does the same work, and can do it in one write.
        if (waiting_for_hold == 0) do_round(access);
        const Nanoseconds used = read_clock(thread_clock(0));
        own_process_cpu += used - std::exchange(counted, used);
        if (waiting_for_hold > 0) {
            want_writer(0);
            return give_role_back();
        }
        if (unwritten_is_at_risk() && next_due != kNever) {
            sleep_until_due();
            continue;
        }
        want_writer(next_due);
        if (int only_taken = kRoleTaken; role.compare_exchange_strong(only_taken, 0)) return;
    }
}

/// The last thread's status is the process's. If the main thread has left by a raw exit call, that may be the writer.
int status_of_main_thread(const FileAccess& access) noexcept {
    char buffer[2048];
    std::string_view text = File(access, "/proc/self/stat", O_RDONLY).read_at(0, buffer);
    text.remove_prefix(std::min(text.rfind(')'), text.size()));
    if (!text.starts_with(") Z")) return 0;
    constexpr int kExitCodeField = 52;
    for (int field = 2; field < kExitCodeField; ++field) take_field(text, ' ');
    return static_cast<int>(number_in(text) >> 8);
}

int writer_main(void* argument) noexcept {
    static_cast<WriterThread*>(argument)->tid = static_cast<int>(raw_call(SYS_gettid));
    const Nanoseconds began = this_process.age();
    int status = 0;
    // A copy of stderr would keep its pipe open after the program had closed it.
    if (take_own_descriptors({debug_log ? STDERR_FILENO : -1, pinned_descriptor.load()})) {
        raw_call(SYS_prctl, PR_SET_NAME, "strobo-writer");
        FileAccessGrant::run([&](const FileAccess& access) {
            serve(access);
            // Through a brief round on a local disk, a program's only thread waits.
            if (!host_file_is_local() || this_process.age() - began > kMillisecond)
                status = status_of_main_thread(access);
        });
    } else {
        give_role_back();
    }
    return status;
}

bool start_writer(WriterThread& thread) noexcept {
    if (!may_start_own_thread()) return false;
    if (thread.memory == nullptr) thread.memory = map_own<WriterMemory>();
    if (thread.memory == nullptr) return false;
    uintptr_t* block = thread.memory->control_block;
    block[0] = block[2] = address_of(block);
    copy_guards_to(block);
    thread.tid = 0;
    return start_own_thread(writer_main, &thread, std::end(thread.memory->stack), thread.running, block) != 0;
}

/// True if the caller now has the role. Otherwise its holder has been told that there is more to do.
bool take_role_or_tell() noexcept {
    const int before = role.fetch_or(kRoleTaken | kMoreWork);
    if (before == kRoleTaken) raw_call(SYS_futex, &role, FUTEX_WAKE_PRIVATE, 1);
    return (before & kRoleTaken) == 0;
}

bool try_to_hold() noexcept {
    // No handler may find the role taken and the depth not yet raised.
    const AllSignalsBlocked blocked;
    if (hold_depth == 0 && !take_role_or_tell()) return false;
    if (hold_depth++ > 0) return true;
    for (WriterThread& thread : writer_threads) {
        if (const int tid = thread.tid.exchange(0)) wait_until_gone(tid, thread.running);
    }
    return true;
}

}  // namespace

void want_writer(Nanoseconds time) noexcept {
    for (Nanoseconds wanted = wanted_at; time < wanted;) {
        if (wanted_at.compare_exchange_weak(wanted, time)) return;
    }
}

void want_writer_for_records() noexcept {
    note_unwritten(this_process.age());
    want_writer(0);
}

bool wake_writer_if_due(const OwnStack& /*context*/, Nanoseconds now) noexcept {
    if (now < wanted_at.load(std::memory_order_relaxed) || waiting_for_hold > 0) return false;
    wanted_at = kNever;
    if (!take_role_or_tell()) return true;
    WriterThread& thread = writer_threads[writer_threads[0].running == 0 ? 0 : 1];
    if (thread.running == 0) {
        if (start_writer(thread)) return let_writer_finish_unseen(), true;
        copying_ends = now + 2 * kMillisecond;
        FileAccessGrant::run(do_round);
        want_writer(next_due);
    }
    give_role_back();
    return true;
}

void let_writer_finish_unseen() noexcept {
    if (started_threads_alive > 0 || !host_file_is_local() || is_sleeping) return;
    for (WriterThread& thread : writer_threads) {
        // Its wait for a CPU is no wait for a file system, and on a busy machine it is the longer one.
        constexpr int kMostTurns = 100;
        const timespec turn = timespec_of(kMillisecond);
        for (int turns = 0, turns_at_work = 0; thread.running != 0 && turns < kMostTurns && turns_at_work < 2;
             ++turns) {
            raw_call(SYS_futex, &thread.running, FUTEX_WAIT, 1, &turn);
            turns_at_work += thread.tid != 0 ? 1 : 0;
        }
        if (const int tid = thread.running == 0 ? thread.tid.exchange(0) : 0) wait_until_gone(tid, thread.running);
    }
}

void send_records_to_writer() noexcept {
    const int ticket = ++records_sent;
    want_writer_for_records();
    const auto wake = [](const OwnStack& context) { wake_writer_if_due(context, this_process.age()); };
    OwnStackGrant::run(wake);
    if (!host_file_is_local()) return;
    const timespec turn = timespec_of(kMillisecond);
    const Nanoseconds end = monotonic_now() + 50 * kMillisecond;
    for (int stored = 0; (stored = records_stored) - ticket < 0 && (role & kRoleTaken) != 0 && hold_depth == 0 &&
                         monotonic_now() < end;) {
        raw_call(SYS_futex, &records_stored, FUTEX_WAIT_PRIVATE, stored, &turn);
    }
}

bool writer_is_idle() noexcept { return is_sleeping; }
bool writer_is_at_work() noexcept { return (role & kRoleTaken) != 0 && !is_sleeping; }

WriterHold::WriterHold() noexcept {
    constexpr Nanoseconds kPatience = kSecond;
    ++waiting_for_hold;
    Nanoseconds end = monotonic_now() + kPatience;
    while (!is_held_for_good && !is_confined && !(taken_ = try_to_hold()) && monotonic_now() < end) {
        // However many threads wait, they look as often between them as one would.
        sleep_for(50 * kMicrosecond * waiting_for_hold);
        const bool writer_runs = writer_threads[0].running != 0 || writer_threads[1].running != 0;
        if (writer_runs || holder_is_writing) end = monotonic_now() + kPatience;
    }
    --waiting_for_hold;
}

WriterHold::~WriterHold() {
    // The depth is 0 in the child of a fork that the hold surrounded.
    if (!taken_ || is_held_for_good || hold_depth == 0) return;
    const AllSignalsBlocked blocked;
    if (--hold_depth > 0) return;
    // Not at once: whoever wanted it gone may still be looking.
    constexpr Nanoseconds kAbsence = 20 * kMillisecond;
    // A program that keeps taking holds must not put it off for ever.
    const Nanoseconds now = this_process.age();
    if (now >= absent_until + kAbsence) absent_until = now + kAbsence;
    const Nanoseconds until = absent_until;
    role = 0;
    wanted_at = until;
}

void WriterHold::keep_for_good() const noexcept {
    if (taken_) is_held_for_good = true;
}

Writing::Writing() noexcept { holder_is_writing = true; }
Writing::~Writing() { holder_is_writing = false; }

void forget_writer() noexcept {
    role = waiting_for_hold = hold_depth = 0;
    is_sleeping = holder_is_writing = is_held_for_good = false;
    wanted_at = kNever;
    absent_until = -kSecond;
    for (WriterThread& thread : writer_threads) {
        thread.memory = nullptr;
        thread.running = 0;
        thread.tid = 0;
    }
}

}  // namespace strobo::collector
