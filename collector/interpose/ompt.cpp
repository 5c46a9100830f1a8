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
    ompt_thread_begin = 1,
    ompt_parallel_begin = 3,
    ompt_parallel_end = 4,
    ompt_task_schedule = 6,
    ompt_implicit_task = 7,
    ompt_sync_region_wait = 16,
    ompt_work = 20,
    ompt_mutex_acquire = 26,
    ompt_mutex_acquired = 27,
};
constexpr int kScopeBegin = 1;
constexpr int kCriticalMutex = 5, kOrderedMutex = 7;  // Atomic updates lie between them.

using OmptLookup = void* (*)(const char*);
struct OmptTool {
    int (*initialize)(OmptLookup lookup, int device, void* data);
    void (*finalize)(void* data);
    uint64_t data;
};

void set_waiting(format::OpenMpState state) noexcept {
    if (this_thread == nullptr) return;
    Team& team = this_thread->team;
    if (state != format::OpenMpState::none) team.told_of_wait_at = coarse_now();
    if (state == format::OpenMpState::barrier) team.is_in_single = false;
    team.waiting = state;
}

/// A new worker waits for its team to start.
void on_thread_begin(int kind) {
    constexpr int kWorker = 2;
    if (kind == kWorker) set_waiting(format::OpenMpState::barrier);
}

void on_parallel_begin(void* /*task*/, const void* /*frame*/, const Opening** region) {
    *region = open_parallel_region(current_registers());
    set_waiting(format::OpenMpState::barrier);
    asm volatile("");  // No tail call: the walk starts in this frame.
}

void on_parallel_end() {
    close_parallel_region();
    set_waiting(format::OpenMpState::none);
}

void on_implicit_task(int endpoint, const Opening** region, void* /*task*/, unsigned /*size*/, unsigned number,
                      int flags) {
    constexpr int kInitialTask = 1;
    if (this_thread == nullptr) return;
    const bool is_worker = number != 0 && (flags & kInitialTask) == 0;
    // Where a region had tasks, a worker leaves the closing barrier before it idles, and otherwise after.
    set_waiting(is_worker && endpoint != kScopeBegin ? format::OpenMpState::barrier : format::OpenMpState::none);
    if (is_worker && endpoint == kScopeBegin)
        this_thread->team.join(Membership::in(region != nullptr ? *region : nullptr), number);
}

/// A task's word of data keeps its state while the thread runs another. A new task's is zero.
void on_task_switch(uint64_t* suspended, int /*status*/, const uint64_t* resumed) {
    // There is no switch when a detached task's event is fulfilled.
    if (this_thread == nullptr || suspended == nullptr || resumed == nullptr) return;
    const auto state = static_cast<format::OpenMpState>(*resumed & 3);
    *suspended = static_cast<uint64_t>(this_thread->team.waiting);
    set_waiting(state);
}

void on_work(int kind, int endpoint) {
    constexpr int kSingleExecutor = 3;
    if (this_thread != nullptr) this_thread->team.is_in_single = kind == kSingleExecutor && endpoint == kScopeBegin;
}

void on_barrier_wait(int /*kind*/, int endpoint) {
    set_waiting(endpoint == kScopeBegin ? format::OpenMpState::barrier : format::OpenMpState::none);
}

/// The program's own locks are left to their stacks: a failed test of one has no event to end it.
template <format::OpenMpState kState>
void on_mutex(int kind) {
    if (kind >= kCriticalMutex && kind <= kOrderedMutex) set_waiting(kState);
}

int initialize_tool(OmptLookup lookup, int /*device*/, void* /*data*/) {
    const auto set_callback = reinterpret_cast<int (*)(int, void*)>(lookup("ompt_set_callback"));
    const auto set = [&](OmptEvent event, auto* callback) { set_callback(event, reinterpret_cast<void*>(callback)); };
    if (set_callback == nullptr) return 0;
    set(ompt_thread_begin, on_thread_begin);
    set(ompt_parallel_begin, on_parallel_begin);
    set(ompt_parallel_end, on_parallel_end);
    set(ompt_task_schedule, on_task_switch);
    set(ompt_implicit_task, on_implicit_task);
    set(ompt_sync_region_wait, on_barrier_wait);
    set(ompt_work, on_work);
    set(ompt_mutex_acquire, on_mutex<format::OpenMpState::lock>);
    set(ompt_mutex_acquired, on_mutex<format::OpenMpState::none>);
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
