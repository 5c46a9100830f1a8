#include "collector/system/errand.h"

#include <fcntl.h>
#include <unistd.h>

#include "collector/system/limits.h"
#include "collector/system/log.h"
#include "collector/system/own_thread.h"
#include "collector/system/signal_set.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

constexpr size_t kErrandStackBytes = size_t{80} * 1024;

struct Errand {
    void (*job)(void*);
    void* argument;
    long kept;
    bool done = false;
};

/// A program that is running out of numbers has filled the highest ones.
bool has_spare_descriptors(rlim_t needed) noexcept {
    const rlim_t limit = soft_limit(RLIMIT_NOFILE);
    return needed <= limit && raw_call(SYS_fcntl, limit - 1, F_GETFD) < 0 &&
           raw_call(SYS_fcntl, limit - needed, F_GETFD) < 0;
}

int errand_main(void* argument) noexcept {
    auto& errand = *static_cast<Errand*>(argument);
    // Copies are best left for the thread's end to close, when its sender no longer waits.
    constexpr rlim_t kMostNeeded = 80;
    if (has_spare_descriptors(kMostNeeded) ? take_copies_of_descriptors(errand.kept)
                                           : take_own_descriptors({debug_log ? STDERR_FILENO : -1, errand.kept})) {
        errand.job(errand.argument);
        errand.done = true;
        const Nanoseconds used = read_clock(thread_clock(0));
        errand_time += used;  // Thread-local storage is the sender's.
        own_process_cpu += used;
    }
    return 0;
}

[[gnu::noinline]] void run_on_new_thread(Errand& errand) noexcept {
    // The new thread's stack is part of this frame, which makes errands re-entrant and free of allocation.
    alignas(16) char stack[kErrandStackBytes];
    std::atomic<int> running = 0;
    ++errands_under_way;
    if (const int tid = start_own_thread(errand_main, &errand, std::end(stack), running, nullptr))
        wait_until_gone(tid, running);
    --errands_under_way;
}

}  // namespace

void run_errand(void (*job)(void*), void* argument, long kept) noexcept {
    Errand errand{job, argument, kept};
    const AllSignalsBlocked blocked;
    if (may_start_own_thread()) run_on_new_thread(errand);
    if (!errand.done) job(argument);
}

bool can_use_program_descriptors() noexcept {
    constexpr rlim_t kNeeded = 4;
    return !program_has_threads && has_spare_descriptors(kNeeded);
}

}  // namespace strobo::collector
