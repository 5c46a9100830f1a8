// The tool interface of OpenMP 5.0, which LLVM's and Intel's runtimes call. GCC has no header for it.

#include <dlfcn.h>

#include "collector/interpose/next_symbol.h"
#include "collector/sampling/sampled_thread.h"
#include "collector/store/program_records.h"
#include "collector/system/environment.h"
#include "collector/system/this_process.h"

namespace strobo::collector {
namespace {

enum OmptEvent : uint8_t {
    ompt_parallel_begin = 3,
    ompt_parallel_end = 4,
    ompt_implicit_task = 7,
    ompt_sync_region_wait = 16,
    ompt_mutex_acquire = 26,
    ompt_mutex_acquired = 27,
};
constexpr int kScopeBegin = 1;
constexpr int kCriticalMutex = 5, kOrderedMutex = 7;

using OmptLookup = void* (*)(const char*);
struct OmptTool {
    int (*initialize)(OmptLookup lookup, int device, void* data);
    void (*finalize)(void* data);
    uint64_t data;
};

void on_parallel_begin(void* /*task*/, const void* /*frame*/, const Opening** region) {
    *region = open_parallel_region(current_registers());
    asm volatile("");  // No tail call: the walk starts in this frame.
}

void on_implicit_task(int endpoint, const Opening** region, void* /*task*/, unsigned /*size*/, unsigned number,
                      int flags) {
    constexpr int kInitialTask = 1;
    if (this_thread == nullptr || endpoint != kScopeBegin || number == 0 || (flags & kInitialTask) != 0) return;
    this_thread->team.join(region != nullptr ? *region : nullptr, number);
}

void show_waiting(Team& team, bool for_lock) noexcept {
    using enum format::OpenMpState;
    team.waiting = for_lock ? lock : team.open_barriers > 0 ? barrier : none;
}

void on_barrier_wait(int /*kind*/, int endpoint) {
    if (this_thread == nullptr) return;
    Team& team = this_thread->team;
    team.open_barriers = endpoint == kScopeBegin ? team.open_barriers + 1 : std::max(team.open_barriers, 1U) - 1;
    show_waiting(team, false);
}

/// The program's own locks are left out: a failed test of one has no event to end it.
template <bool kWaits>
void on_mutex(int kind) {
    if (this_thread != nullptr && (kind == kCriticalMutex || kind == kOrderedMutex))
        show_waiting(this_thread->team, kWaits);
}

int initialize_tool(OmptLookup lookup, int /*device*/, void* /*data*/) {
    const auto set_callback = reinterpret_cast<int (*)(int, void*)>(lookup("ompt_set_callback"));
    const auto set = [&](OmptEvent event, auto* callback) { set_callback(event, reinterpret_cast<void*>(callback)); };
    if (set_callback == nullptr) return 0;
    set(ompt_parallel_begin, on_parallel_begin);
    set(ompt_parallel_end, close_parallel_region);
    set(ompt_implicit_task, on_implicit_task);
    set(ompt_sync_region_wait, on_barrier_wait);
    set(ompt_mutex_acquire, on_mutex<true>);
    set(ompt_mutex_acquired, on_mutex<false>);
    return 1;
}

constinit OmptTool our_tool{initialize_tool, [](void*) {}, 0};

/// Those that the runtime loads when no tool is linked in. The thread sanitizer's is one.
bool runtime_will_load_a_tool() noexcept {
    return !settings::variable(program_environment(), "OMP_TOOL_LIBRARIES").empty() ||
           dlsym(RTLD_NEXT, "__tsan_init") != nullptr;
}

}  // namespace

/// A runtime takes one tool, and the program's own comes first.
STROBO_EXPORT(OmptTool*, ompt_start_tool, unsigned version, const char* runtime) {
    const auto next = reinterpret_cast<decltype(&wrap_ompt_start_tool)>(dlsym(RTLD_NEXT, "ompt_start_tool"));
    OmptTool* theirs = next != nullptr ? next(version, runtime) : nullptr;
    const bool steps_aside = theirs != nullptr || runtime_will_load_a_tool();
    dlerror();
    if (!steps_aside) return &our_tool;
    if (this_process.is_caller()) {
        run_aside([] {
            record_note("OpenMP waiting is not told from work: the program has an OMPT tool of its own", false);
        });
    }
    return theirs;
}

}  // namespace strobo::collector
