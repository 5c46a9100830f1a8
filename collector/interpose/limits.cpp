// libc's functions for the calls of limits/guarded_calls.h.

#include <unistd.h>

#include <cerrno>

#include "collector/interpose/next_symbol.h"
#include "collector/interpose/results.h"
#include "collector/interpose/start.h"
#include "collector/limits/guarded_calls.h"

namespace strobo::collector {

#define STROBO_GUARDED(name, number)                                                         \
    STROBO_WRAP(long, name, long a, long b, long c, long d, long e, long f, long /*none*/) { \
        return make_guarded_call({number, {a, b, c, d, e, f}, next_##name(), false});        \
    }

STROBO_WRAP(long, mlockall, long flags, long, long, long, long, long, long) {
    // A constructor can be first, and would lock strobo's libraries and all that they go on to map.
    start_if_due();
    return make_guarded_call({SYS_mlockall, {flags}, next_mlockall(), false});
}

STROBO_GUARDED(setrlimit, SYS_setrlimit)
STROBO_GUARDED(setrlimit64, SYS_setrlimit)
STROBO_GUARDED(prlimit, SYS_prlimit64)
STROBO_GUARDED(prlimit64, SYS_prlimit64)
STROBO_GUARDED(munlockall, SYS_munlockall)
STROBO_GUARDED(unshare, SYS_unshare)
STROBO_GUARDED(setns, SYS_setns)
STROBO_GUARDED(chroot, SYS_chroot)
STROBO_GUARDED(pivot_root, SYS_pivot_root)
STROBO_GUARDED(capset, SYS_capset)
STROBO_GUARDED(setuid, SYS_setuid)
STROBO_GUARDED(seteuid, SYS_setresuid)
STROBO_GUARDED(setreuid, SYS_setreuid)
STROBO_GUARDED(setresuid, SYS_setresuid)
STROBO_GUARDED(setfsuid, SYS_setfsuid)
STROBO_GUARDED(setgid, SYS_setgid)
STROBO_GUARDED(setegid, SYS_setresgid)
STROBO_GUARDED(setregid, SYS_setregid)
STROBO_GUARDED(setresgid, SYS_setresgid)
STROBO_GUARDED(setfsgid, SYS_setfsgid)
STROBO_GUARDED(setgroups, SYS_setgroups)
STROBO_GUARDED(initgroups, SYS_setgroups)

STROBO_WRAP(long, prctl, long a, long b, long c, long d, long e, long f, long /*none*/) {
    // Allocators name their memory with it as they start, when dlsym would call them back.
    if (symbol_prctl.address == nullptr) return as_libc_result(raw_call(SYS_prctl, a, b, c, d, e));
    return make_guarded_call({SYS_prctl, {a, b, c, d, e, f}, next_prctl(), false});
}

}  // namespace strobo::collector
