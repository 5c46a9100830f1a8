#include "offline/run/inherited_filter.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <span>

#include "offline/run/environment.h"
#include "offline/run/refusal.h"

namespace strobo::run {
namespace {

struct RareCall {
    long number;
    const char* name;
    const char* fallback;  ///< Its word in STROBO_FALLBACKS; null if there is none.
};

constexpr RareCall kRareCalls[] = {{SYS_perf_event_open, "perf_event_open", "perf"},
                                   {SYS_process_vm_readv, "process_vm_readv", "reads"},
                                   {436, "close_range", "descriptors"},
                                   {SYS_timer_create, "timer_create", nullptr}};

/// An inherited filter can't be read, so a child tries the calls, with arguments that the kernel refuses.
bool kills_a_child(std::span<const RareCall> calls) {
    // With no signal at its end, since the program would inherit a SIGCHLD that is pending.
    const long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0);
        for (const RareCall& call : calls) syscall(call.number, -1L, -1L, -1L, -1L, -1L, -1L);
        _exit(0);
    }
    int status = 0;
    return child > 0 && waitpid(static_cast<pid_t>(child), &status, __WALL) == child && WIFSIGNALED(status);
}

}  // namespace

void avoid_fatal_calls() {
    if (prctl(PR_GET_SECCOMP) != SECCOMP_MODE_FILTER || !kills_a_child(kRareCalls)) return;
    for (const RareCall& call : kRareCalls) {
        if (!kills_a_child({&call, 1})) continue;
        if (call.fallback == nullptr) {
            throw Refusal(Refusal::Scope::host, std::string("a seccomp filter kills for ") + call.name +
                                                    ", which sampling needs. Allow that call where the filter is set.");
        }
        const std::string others = value_of("STROBO_FALLBACKS");
        set_variable("STROBO_FALLBACKS", others + (others.empty() ? "" : ",") + call.fallback);
    }
}

}  // namespace strobo::run
