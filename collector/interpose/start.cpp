// Starts the collector before the constructors of the program's libraries, so that their work is profiled too.

#include "collector/interpose/start.h"

#include <dlfcn.h>
#include <unistd.h>

#include <utility>

#include "collector/interpose/early_symbol.h"
#include "collector/interpose/next_symbol.h"
#include "collector/interpose/variadic.h"
#include "collector/sampling/process_start.h"
#include "collector/system/own_libraries.h"
#include "runtime/safe/amount_hooks/start_hooks.h"
#include "runtime/safe/kernel/raw_call.h"

namespace strobo::collector {
namespace {

#define STROBO_FIND_HOOK(name) reinterpret_cast<decltype(&(name))>(find_in_own_libraries(#name))

constinit bool has_started = false;

// As a constructor it comes after those libraries. That serves where the program has the hook below itself.
[[gnu::constructor]] void start_once() noexcept {
    if (std::exchange(has_started, true)) return;
    start_profiling_main_thread([]() noexcept {
        look_up_next_symbols();
        bind_clock_to_vdso();
        choose_variadic_routes();
    });
    if (auto* hook = STROBO_FIND_HOOK(strobo_start_messages_v1)) hook();
    if (auto* hook = STROBO_FIND_HOOK(strobo_start_memory_v1)) hook();
    dlerror();  // The program must not find an error of ours.
}

}  // namespace

void start_if_due() noexcept {
    // libc has set `environ` once it is ready.
    if (!has_started && environ != nullptr && raw_call(SYS_gettid) == raw_call(SYS_getpid)) start_once();
}

// Each library calls this hook of gprof's before its constructors.
STROBO_EXPORT(void, __gmon_start__) {
    bind_own_calls_to_libc();
    static auto* const prepare_for_messages = STROBO_FIND_HOOK(strobo_prepare_for_messages_v1);
    if (prepare_for_messages != nullptr) prepare_for_messages(reinterpret_cast<uintptr_t>(__builtin_return_address(0)));
    start_if_due();
}

}  // namespace strobo::collector
