#include "collector/sampled_counts/resolver.h"

#include <dlfcn.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {
namespace {

/// Too large for a stack that may be small, so it is mapped.
struct Resolution {
    alignas(16) char go_between_stack[16384];
    alignas(16) char resolver_stack[16384];
    char program[PATH_MAX + sizeof "strobo-resolve"];
    char list[perf::Plan::kMaxTextLength];
    char* environment[32];
    uint64_t signal_mask;
    char answer[perf::Plan::kMaxTextLength];
    size_t answer_length;
};

int become_resolver(void* argument) {
    auto& resolution = *static_cast<Resolution*>(argument);
    raw_call(SYS_close, 0);
    raw_call(SYS_rt_sigprocmask, SIG_SETMASK, &resolution.signal_mask, nullptr, sizeof resolution.signal_mask);
    char* arguments[] = {resolution.program, resolution.list, nullptr};
    raw_call(SYS_execve, resolution.program, arguments, resolution.environment);
    return 1;
}

// A process that execs signals its parent when it ends. So the parent is this one, which has copies of the program's
// descriptors and handlers, and itself ends without a signal.
int go_between(void* argument) {
    auto& resolution = *static_cast<Resolution*>(argument);
    // With SIGCHLD ignored, the resolver's time is not added to that of the program's children.
    const uintptr_t ignore[4] = {reinterpret_cast<uintptr_t>(SIG_IGN)};
    raw_call(SYS_rt_sigaction, SIGCHLD, ignore, nullptr, sizeof(uint64_t));
    for (int standard = 0; standard <= 2; ++standard) raw_call(SYS_close, standard);
    int ends[2];
    if (raw_call(SYS_pipe2, ends, 0) < 0) return 1;
    const int child =
        clone(become_resolver, std::end(resolution.resolver_stack), CLONE_VM | CLONE_VFORK | SIGCHLD, argument);
    raw_call(SYS_close, ends[1]);
    size_t& length = resolution.answer_length;
    for (long got = 0;
         (got = raw_call(SYS_read, ends[0], resolution.answer + length, sizeof resolution.answer - 1 - length)) > 0;) {
        length += got;
    }
    raw_call(SYS_close, ends[0]);
    if (child > 0) raw_call(SYS_wait4, child, nullptr, 0, nullptr);
    return 0;
}

void find_resolver(Resolution& resolution) noexcept {
    Dl_info collector{};
    if (dladdr(reinterpret_cast<void*>(&go_between), &collector) == 0) return;
    if (realpath(collector.dli_fname, resolution.program) == nullptr) return;
    std::ranges::copy("strobo-resolve", std::strrchr(resolution.program, '/') + 1);
}

void choose_environment(char** environment, Resolution& resolution) noexcept {
    size_t count = 0;
    for (; *environment != nullptr && count + 1 < std::size(resolution.environment); ++environment) {
        const std::string_view entry = *environment;
        if (entry.starts_with("LIBPFM_") || entry.starts_with("STROBO_SYSFS=") ||
            entry.starts_with("STROBO_PAPI_TABLE=") || entry.starts_with("LD_LIBRARY_PATH=")) {
            resolution.environment[count++] = *environment;
        }
    }
}

void ask_resolver(Resolution& resolution) noexcept {
    const uint64_t all = ~uint64_t{0};
    raw_call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &resolution.signal_mask, sizeof all);
    const int child = clone(go_between, std::end(resolution.go_between_stack), CLONE_VM | CLONE_VFORK, &resolution);
    if (child > 0) raw_call(SYS_wait4, child, nullptr, __WCLONE, nullptr);
    raw_call(SYS_rt_sigprocmask, SIG_SETMASK, &resolution.signal_mask, nullptr, sizeof all);
}

settings::Problem plan_from(const Resolution& resolution, std::string_view list, perf::Plan& plan) noexcept {
    settings::Problem problem;
    const char* text = resolution.answer + 1;
    if (resolution.answer[0] == '-') {
        std::snprintf(problem.text, sizeof problem.text, "%.500s", text);
    } else if (resolution.answer[0] != '+' || !perf::read_plan(text, list, plan)) {
        std::snprintf(problem.text, sizeof problem.text,
                      "can't look up STROBO_EVENTS: '%.300s' did not run. Install strobo whole, or use 'strobo run -e'",
                      resolution.program);
    }
    return problem;
}

}  // namespace

settings::Problem run_resolver(char** environment, std::string_view list, perf::Plan& plan) noexcept {
    if (list.size() >= sizeof Resolution::list) return {"the event list is too long: the limit is 32 events"};
    const long memory =
        raw_call(SYS_mmap, nullptr, sizeof(Resolution), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (call_failed(memory)) return {"can't look up STROBO_EVENTS: out of memory"};
    auto& resolution = *reinterpret_cast<Resolution*>(memory);  // NOLINT(performance-no-int-to-ptr)
    std::ranges::copy(list, resolution.list);
    find_resolver(resolution);
    choose_environment(environment, resolution);
    ask_resolver(resolution);
    const settings::Problem problem = plan_from(resolution, list, plan);
    raw_call(SYS_munmap, memory, sizeof(Resolution));
    return problem;
}

}  // namespace strobo::collector
