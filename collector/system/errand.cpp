#include "collector/system/errand.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "collector/system/architecture.h"
#include "collector/system/clocks.h"
#include "collector/system/fallbacks.h"
#include "collector/system/libc.h"
#include "collector/system/memory.h"
#include "collector/system/signal_set.h"
#include "runtime/kernel/raw_call.h"

namespace strobo::collector {
namespace {

constexpr long kCloseRange = 436;  // Linux 5.9
constexpr unsigned kUnshareFirst = 2;

struct Errand {
    void (*job)(void*);
    void* argument;
    bool shares_descriptors;
    bool done = false;
};

/// Leaves the calling thread its own table, with stderr alone in it.
bool take_own_descriptors(bool shared) noexcept {
    if (shared && raw_call(kCloseRange, STDERR_FILENO + 1, ~0U, kUnshareFirst) != 0) return false;
    raw_call(SYS_close, STDIN_FILENO);
    raw_call(SYS_close, STDOUT_FILENO);
    return true;
}

int errand_main(void* argument) noexcept {
    auto& errand = *static_cast<Errand*>(argument);
    if (take_own_descriptors(errand.shares_descriptors)) {
        errand.job(errand.argument);
        errand.done = true;
        errand_time += read_clock(thread_clock(0));  // Thread-local storage is the sender's.
    }
    return 0;
}

/// The kernel wakes us before the thread is quite gone, and a program that counts its threads must not see it.
void wait_until_gone(long tid) noexcept {
    const long pid = raw_call(SYS_getpid);
    // Bounded, since a debugger can hold on to a dead thread.
    for (int i = 0; i < 2000 && raw_call(SYS_tgkill, pid, tid, 0) == 0; ++i) raw_call(SYS_sched_yield);
}

[[gnu::noinline]] void run_on_new_thread(Errand& errand) noexcept {
    // The new thread borrows the stack below this frame, which makes errands re-entrant and free of allocation.
    constexpr uintptr_t kRoomToWait = 1024;
    void* stack = pointer_to<void>((current_registers().sp - kRoomToWait) & ~uintptr_t{15});
    const int flags = CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM | CLONE_CHILD_CLEARTID |
                      (errand.shares_descriptors ? CLONE_FILES : 0);
    std::atomic<int> running = 1;
    const int tid = libc.clone(errand_main, stack, flags, &errand, nullptr, nullptr, &running);
    if (tid < 0) return;
    while (running.load(std::memory_order_acquire) != 0) raw_call(SYS_futex, &running, FUTEX_WAIT, 1, nullptr);
    wait_until_gone(tid);
}

}  // namespace

void run_errand(void (*job)(void*), void* argument) noexcept {
    // Without close_range the thread starts with a copy of the whole table, which takes longer.
    const bool has_close_range = !fallbacks.descriptors && raw_call(kCloseRange, ~0U, ~0U, 0) == 0;
    Errand errand{job, argument, has_close_range};
    const AllSignalsBlocked blocked;
    const int saved_errno = errno;
    run_on_new_thread(errand);
    if (!errand.done) job(argument);
    errno = saved_errno;
}

}  // namespace strobo::collector
