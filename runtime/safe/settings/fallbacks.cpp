#include "runtime/safe/settings/fallbacks.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <span>

#include "runtime/safe/kernel/raw_call.h"
#include "runtime/safe/settings/words.h"

namespace strobo::settings {
namespace {

struct RareCall {
    long number;
    std::string_view fallback;  ///< Empty if there is none.
};

constexpr RareCall kRareCalls[] = {{SYS_perf_event_open, "perf"},
                                   {SYS_process_vm_readv, "reads"},
                                   {kCloseRange, "descriptors"},
                                   {SYS_timer_create, ""}};

/// The arguments are ones that the kernel refuses.
bool kills_a_child(std::span<const RareCall> calls) noexcept {
    // With no signal at its end, since the program would inherit a SIGCHLD that is pending.
    const long child = raw_call(SYS_clone, 0, 0, 0, 0, 0);
    if (child == 0) {
        raw_call(SYS_prctl, PR_SET_DUMPABLE, 0);
        for (const RareCall& call : calls) raw_call(call.number, -1, -1, -1, -1, -1, -1);
        raw_call(SYS_exit_group, 0);
    }
    int status = 0;
    while (child > 0 && raw_call(SYS_wait4, child, &status, __WALL, nullptr) == -EINTR) {
    }
    return WIFSIGNALED(status);
}

}  // namespace

void add_fallbacks(std::string_view words, Fallbacks& fallbacks) noexcept {
    const auto add = [&](std::string_view word, bool& way) { way = way || words.find(word) != std::string_view::npos; };
    add("loader", fallbacks.loader);
    add("descriptors", fallbacks.descriptors);
    add("clock", fallbacks.clock);
    add("tables", fallbacks.tables);
    add("signal", fallbacks.signal);
    add("perf", fallbacks.perf);
    add("reads", fallbacks.reads);
}

InheritedFilter try_inherited_filter() noexcept {
    InheritedFilter filter;
    if (raw_call(SYS_prctl, PR_GET_SECCOMP) != SECCOMP_MODE_FILTER || !kills_a_child(kRareCalls)) return filter;
    Writer words(filter.fallbacks);
    for (const RareCall& call : kRareCalls) {
        if (!kills_a_child({&call, 1})) continue;
        if (call.fallback.empty()) {
            filter.problem =
                "a seccomp filter kills for timer_create, which sampling needs. Allow that call where the filter is "
                "set.";
        } else {
            words.text(",").text(call.fallback);
        }
    }
    return filter;
}

}  // namespace strobo::settings
