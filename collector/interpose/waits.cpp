// Calls that block, but for those on files and streams. Each passes its arguments on as they lie in their registers,
// which are all integers and pointers.

#include <pthread.h>

#include <cerrno>
#include <limits>

#include "collector/interpose/next_symbol.h"
#include "collector/sampling/frequent_call.h"
#include "collector/sampling/process_end.h"
#include "collector/signals/mask.h"

namespace strobo::collector {
namespace {

using BlockingCall = long (*)(long, long, long, long, long, long);

[[gnu::noinline]] long timed_call(long a, long b, long c, long d, long e, long f, BlockingCall next,
                                  WaitKind kind = WaitKind::usual) {
    const WaitScope wait(next, kind);
    return next(a, b, c, d, e, f);
}

[[gnu::noinline]] long reaping_call(long a, long b, long c, long d, const int* status,
                                    long (*next)(long, long, long, long)) {
    const WaitScope wait(next, WaitKind::child);
    const long child = next(a, b, c, d);
    if (static_cast<pid_t>(child) > 0 && status != nullptr && WIFSIGNALED(*status) && WTERMSIG(*status) == SIGPIPE)
        ++children_with_broken_pipes;
    return child;
}

[[gnu::noinline]] long io_call(long a, long b, long c, long d, long e, long f, BlockingCall next) {
    return frequent_call(code_of(next), [&] { return next(a, b, c, d, e, f); });
}

long timed_version(BlockingCall next, long a, long b, long c, long d, long e, long f) {
    return timed_call(a, b, c, d, e, f, next);
}

/// A program of very short threads joins them tens of thousands of times a second.
[[gnu::noinline]] long timed_join(long thread, long result, long (*next)(long, long)) {
    const WaitScope wait(next, every_wait_is_timed ? WaitKind::usual : WaitKind::skipped_if_brief);
    return next(thread, result);
}

[[gnu::noinline]] int timed_yield(int (*next)()) {
    const WaitScope wait(next, WaitKind::yield);
    return next();
}

[[gnu::noinline]] int contended_lock(pthread_mutex_t* mutex, int (*next)(pthread_mutex_t*)) {
    const WaitScope wait(next, every_wait_is_timed ? WaitKind::usual : WaitKind::skipped_if_brief);
    return next(mutex);
}

}  // namespace

/// MPI libraries poll without waiting, millions of times a second.
#define STROBO_POLL(name, milliseconds)                                                              \
    STROBO_WRAP(long, name, long a, long b, long c, long d, long e, long f) {                        \
        if (static_cast<int>(milliseconds) != 0) return timed_call(a, b, c, d, e, f, next_##name()); \
        count_passed_call();                                                                         \
        note_idle_poll();                                                                            \
        return next_##name()(a, b, c, d, e, f);                                                      \
    }
#define STROBO_IO(name)                                                       \
    STROBO_WRAP(long, name, long a, long b, long c, long d, long e, long f) { \
        return io_call(a, b, c, d, e, f, next_##name());                      \
    }
#define STROBO_WAIT_OF_KIND(name, kind)                                       \
    STROBO_WRAP(long, name, long a, long b, long c, long d, long e, long f) { \
        return timed_call(a, b, c, d, e, f, next_##name(), WaitKind::kind);   \
    }
#define STROBO_REAP(name, status)                                                      \
    STROBO_WRAP(long, name, long a, long b, long c, long d) {                          \
        return reaping_call(a, b, c, d, pointer_to<const int>(status), next_##name()); \
    }
#define STROBO_WAIT(name) STROBO_WAIT_OF_KIND(name, usual)
#define STROBO_MASKED_POLL(name, mask)                                        \
    STROBO_WRAP(long, name, long a, long b, long c, long d, long e, long f) { \
        const TemporaryMask temporary(pointer_to<sigset_t>(mask));            \
        return timed_call(a, b, c, d, e, f, next_##name(), WaitKind::poll);   \
    }

STROBO_WAIT(sleep)
STROBO_WAIT_OF_KIND(usleep, nap)
STROBO_WAIT_OF_KIND(nanosleep, nap)
STROBO_WAIT_OF_KIND(clock_nanosleep, nap)
STROBO_WAIT_OF_KIND(thrd_sleep, nap)
STROBO_WAIT(pause)

STROBO_WRAP(int, sched_yield, void) { return timed_yield(next_sched_yield()); }

STROBO_POLL(poll, c)
STROBO_POLL(__poll_chk, c)
STROBO_POLL(epoll_wait, d)
STROBO_WAIT_OF_KIND(select, poll)
STROBO_MASKED_POLL(ppoll, d)
STROBO_MASKED_POLL(__ppoll_chk, d)
STROBO_MASKED_POLL(pselect, f)
STROBO_MASKED_POLL(epoll_pwait, e)
#if __GLIBC_PREREQ(2, 35)
STROBO_MASKED_POLL(epoll_pwait2, e)
#endif

STROBO_WRAP_BOTH_VERSIONS(pthread_cond_wait, "GLIBC_2.3.2", timed_version)
STROBO_WRAP_BOTH_VERSIONS(pthread_cond_timedwait, "GLIBC_2.3.2", timed_version)
STROBO_WAIT(pthread_barrier_wait)
STROBO_WAIT(cnd_wait)
STROBO_WAIT(cnd_timedwait)
STROBO_WAIT(sem_wait)
STROBO_WAIT(sem_timedwait)
#if __GLIBC_PREREQ(2, 30)
STROBO_WAIT(pthread_cond_clockwait)
STROBO_WAIT(sem_clockwait)
#endif

STROBO_WRAP(long, pthread_join, long thread, long result) { return timed_join(thread, result, next_pthread_join()); }
STROBO_WRAP(long, thrd_join, long thread, long result) { return timed_join(thread, result, next_thrd_join()); }

STROBO_REAP(wait, a)
STROBO_REAP(waitpid, b)
STROBO_REAP(wait3, a)
STROBO_REAP(wait4, b)
STROBO_WAIT_OF_KIND(waitid, child)

STROBO_IO(msync)
STROBO_IO(flock)
STROBO_IO(accept)
STROBO_IO(accept4)
STROBO_IO(connect)
STROBO_IO(recv)
STROBO_IO(__recv_chk)
STROBO_IO(recvfrom)
STROBO_IO(recvmsg)
STROBO_IO(send)
STROBO_IO(sendto)
STROBO_IO(sendmsg)
STROBO_IO(pthread_rwlock_rdlock)
STROBO_IO(pthread_rwlock_wrlock)

STROBO_WRAP(long, __recvfrom_chk, long a, long b, long c, long d, long e, long f, long g) {
    return frequent_call(code_of(next___recvfrom_chk()), [&] { return next___recvfrom_chk()(a, b, c, d, e, f, g); });
}

STROBO_WRAP(int, pthread_mutex_lock, pthread_mutex_t* mutex) {
    // Before our constructor the caller can be an allocator, which dlsym would call back.
    static constexpr timespec kNever{std::numeric_limits<time_t>::max(), 0};
    if (symbol_pthread_mutex_lock.address == nullptr) return pthread_mutex_timedlock(mutex, &kNever);
    // Trying the lock instead would hide its order from the tools that look for deadlocks.
    if (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) == 0) return next_pthread_mutex_lock()(mutex);
    return contended_lock(mutex, next_pthread_mutex_lock());
}

}  // namespace strobo::collector
