// Starts the collector before the constructors of the program's libraries, so that their work is profiled too.

#include <dlfcn.h>

#include <utility>

#include "collector/interpose/early_symbol.h"
#include "collector/interpose/next_symbol.h"
#include "collector/interpose/variadic.h"
#include "collector/sampling/process_start.h"
#include "collector/system/early_start.h"
#include "runtime/safe/amount_hooks/start_hooks.h"

namespace strobo::collector {
namespace {

#define STROBO_FIND_HOOK(name) reinterpret_cast<decltype(&(name))>(find_in_own_libraries(#name))

constinit bool has_started = false;

void start() noexcept {
    has_started = true;
    start_profiling_main_thread([]() noexcept {
        look_up_next_symbols();
        bind_clock_to_vdso();
        choose_variadic_routes();
    });
    if (auto* hook = STROBO_FIND_HOOK(strobo_start_messages_v1)) hook();
    if (auto* hook = STROBO_FIND_HOOK(strobo_start_memory_v1)) hook();
    dlerror();  // The program must not find an error of ours.
}

// This comes after the constructors of the program's libraries, but before those of the others in LD_PRELOAD.
[[gnu::constructor]] void start_unless_program_will() noexcept {
    if (!has_started && !program_calls_start_hook()) start();
}

}  // namespace

// Each library calls this hook of gprof's before its constructors, and so does the executable, last of all.
STROBO_EXPORT(void, __gmon_start__) {
    static constinit bool was_asked = false;
    const auto caller = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
    static auto* const prepare_for_messages = STROBO_FIND_HOOK(strobo_prepare_for_messages_v1);
    if (prepare_for_messages != nullptr) prepare_for_messages(caller);
    if (has_started || !is_time_for_early_start()) return;
    if (!is_in_program(caller) && (std::exchange(was_asked, true) || !can_start_before_constructors())) return;
    start();
}

}  // namespace strobo::collector
