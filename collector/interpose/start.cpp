// Starts the collector before the constructors of the program's libraries, so that their work is profiled too.

#include <dlfcn.h>

#include <utility>

#include "collector/interpose/early_symbol.h"
#include "collector/interpose/next_symbol.h"
#include "collector/interpose/variadic.h"
#include "collector/sampling/process_start.h"
#include "collector/system/early_start.h"

namespace strobo::collector {
namespace {

constinit bool has_started = false;

// As a constructor it comes after those libraries. That serves where it can't start before them.
[[gnu::constructor]] void start_once() noexcept {
    if (std::exchange(has_started, true)) return;
    start_profiling_main_thread([]() noexcept {
        look_up_next_symbols();
        bind_clock_to_vdso();
        choose_variadic_routes();
    });
    dlerror();  // The program must not find an error of ours.
}

}  // namespace

// Each library calls this hook of gprof's before its constructors.
STROBO_EXPORT(void, __gmon_start__) {
    static constinit bool was_called = false;
    if (has_started || was_called || !is_time_for_early_start()) return;
    was_called = true;
    if (can_start_before_constructors()) start_once();
}

}  // namespace strobo::collector
