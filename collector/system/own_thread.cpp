#include "collector/system/own_thread.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>

#include "collector/system/architecture.h"
#include "collector/system/fallbacks.h"
#include "collector/system/libc.h"
#include "collector/system/limits.h"
#include "collector/system/text.h"

namespace strobo::collector {
namespace {

constexpr unsigned kUnshareFirst = 2;

bool has_close_range() noexcept { return !fallbacks.descriptors && raw_call(kCloseRange, ~0U, ~0U, 0) == 0; }

/// One more than the highest number that can be open.
long descriptor_table_size() noexcept {
    char text[1024] = "";
    const long status = raw_call(SYS_openat, AT_FDCWD, "/proc/thread-self/status", O_RDONLY);
    raw_call(SYS_read, status, text, sizeof text - 1);
    raw_call(SYS_close, status);
    constexpr std::string_view kKey = "FDSize:";
    const size_t at = std::string_view(text).find(kKey);
    constexpr rlim_t kMostTried = 65536;
    return static_cast<long>(at != std::string_view::npos
                                 ? number_in(text + at + kKey.size())
                                 : std::clamp<rlim_t>(soft_limit(RLIMIT_NOFILE), 4096, kMostTried));
}

}  // namespace

bool may_start_own_thread() noexcept {
    constexpr rlim_t kRoomy = 256;
    // valgrind takes all the memory next to a new thread's stack for part of it, and refuses some of our flags.
    if (ask_valgrind(ValgrindRequest::is_running) != 0) return false;
    return soft_limit(RLIMIT_NPROC) >= kRoomy || raw_call(SYS_getuid) == 0;
}

int start_own_thread(int (*body)(void*), void* argument, void* stack_top, std::atomic<int>& running,
                     void* thread_pointer) noexcept {
    const int flags = CLONE_VM | CLONE_FS | CLONE_SIGHAND | CLONE_THREAD | CLONE_CHILD_CLEARTID |
                      (has_close_range() ? CLONE_FILES : 0) | (thread_pointer != nullptr ? CLONE_SETTLS : 0);
    running = 1;
    const int saved_errno = errno;
    const int tid = libc.clone(body, stack_top, flags, argument, nullptr, thread_pointer, &running);
    if (tid > 0) return tid;
    errno = saved_errno;
    running = 0;
    return 0;
}

bool take_copies_of_descriptors(long kept) noexcept {
    // The kernel copies this many whatever it is asked to close.
    constexpr long kAlwaysCopied = 64;
    return !has_close_range() || raw_call(kCloseRange, std::max(kept + 1, kAlwaysCopied), ~0U, kUnshareFirst) == 0;
}

bool take_own_descriptors(std::initializer_list<long> kept) noexcept {
    const bool by_ranges = has_close_range();
    const long highest = std::max(std::max(kept), -1L);
    if (by_ranges && raw_call(kCloseRange, highest + 1, ~0U, kUnshareFirst) != 0) return false;
    if (!by_ranges) raw_call(SYS_close, 0);  // Makes room for reading the table's size.
    const long end = by_ranges ? highest + 1 : descriptor_table_size();
    for (long first = 0; first < end;) {
        long next_kept = end;
        for (const long number : kept) next_kept = number >= first ? std::min(number, next_kept) : next_kept;
        if (by_ranges && next_kept > first) raw_call(kCloseRange, first, next_kept - 1, 0);
        for (; !by_ranges && first < next_kept; ++first) raw_call(SYS_close, first);
        first = next_kept + 1;
    }
    return true;
}

void wait_until_gone(int tid, std::atomic<int>& running) noexcept {
    while (running.load(std::memory_order_acquire) != 0) raw_call(SYS_futex, &running, FUTEX_WAIT, 1, nullptr);
    // The kernel wakes us before the thread is quite gone. A debugger can hold on to a dead thread, hence the bound.
    const long pid = raw_call(SYS_getpid);
    for (int i = 0; i < 2000 && raw_call(SYS_tgkill, pid, tid, 0) == 0; ++i) raw_call(SYS_sched_yield);
}

}  // namespace strobo::collector
