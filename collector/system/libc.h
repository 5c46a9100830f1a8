#pragma once
// libc's own functions, for use in a signal handler. The plain names may lead to a sanitizer, a tool that fakes the
// time or our own wrappers.

#include <atomic>
#include <csignal>
#include <ctime>

namespace strobo::collector {

struct Libc {
    int (*clock_gettime)(clockid_t, timespec*);
    int (*clone)(int (*)(void*), void*, int, void*, ...);
    int (*sigaction)(int, const struct sigaction*, struct sigaction*);
    int (*sigprocmask)(int, const sigset_t*, sigset_t*);
};

inline constinit Libc libc{};

/// Set by our constructor. A program can start threads before libc's has run, and until then the clock_gettime of
/// glibc 2.30 and older crashes. It also crashes once the program has forbidden itself the cycle counter.
inline constinit std::atomic<bool> libc_clock_works{false};

/// Fills in `libc`. Not signal-safe.
bool find_libc() noexcept;

}  // namespace strobo::collector
