// libgomp's tasks. A waiting thread runs them, and that time is work even where a task blocks or calls the runtime.

#include <utility>

#include "collector/interpose/gomp_wait.h"

namespace strobo::collector {
namespace {

// The runtime owns the layout of a task's data, so the data can't carry the body's address. Instead each body is given
// a small function of ours, a relay, which stands for it from then on.
constexpr size_t kRelays = 512;
constinit std::atomic<GompBody> relayed_bodies[kRelays]{};
constinit std::atomic<GompBody> relays[kRelays]{};

template <size_t kIndex>
void relay(void* data) {
    run_as_work(data, relayed_bodies[kIndex].load(std::memory_order_relaxed));
}

/// A table of them would have to be relocated in every process.
template <size_t kFirst, size_t kCount>
GompBody relay_numbered(size_t index) noexcept {
    if constexpr (kCount == 1) {
        return relay<kFirst>;
    } else {
        constexpr size_t kHalf = kCount / 2;
        return index < kFirst + kHalf ? relay_numbered<kFirst, kHalf>(index)
                                      : relay_numbered<kFirst + kHalf, kHalf>(index);
    }
}

/// The body itself if no relay is left. Its samples are then told from waiting by their stacks alone.
GompBody relay_for(GompBody body) noexcept {
    constexpr size_t kProbes = 16;
    const size_t home = reinterpret_cast<uintptr_t>(body) * 0x9e3779b97f4a7c15 >> 32;
    for (size_t probe = 0; probe < kProbes; ++probe) {
        const size_t index = (home + probe) % kRelays;
        GompBody holder = relayed_bodies[index].load(std::memory_order_acquire);
        if (holder == nullptr && relayed_bodies[index].compare_exchange_strong(holder, body)) holder = body;
        if (holder != body) continue;
        GompBody found = relays[index].load(std::memory_order_relaxed);
        if (found == nullptr) relays[index].store(found = relay_numbered<0, kRelays>(index), std::memory_order_relaxed);
        return found;
    }
    return body;
}

template <typename... Words>
[[gnu::noinline]] void make_tasks_and_wait(void* function, GompBody body, Words... words) {
    const GompWait wait(function, format::OpenMpState::barrier);
    reinterpret_cast<void (*)(GompBody, Words...)>(function)(body, words...);
}

template <typename... Words>
[[gnu::always_inline]] inline void make_tasks(size_t index, bool waits, GompBody body, Words... words) {
    const GompRuntime& runtime = gomp_runtime_for(reinterpret_cast<void*>(body));
    void* next = runtime.functions[index];
    if (next == nullptr) return;
    if (!runtime.has_ompt) body = relay_for(body);
    if (waits && !runtime.has_ompt) return make_tasks_and_wait(next, body, words...);
    reinterpret_cast<void (*)(GompBody, Words...)>(next)(body, words...);
}

// From libgomp's ABI.
constexpr long kTaskDepends = 1 << 3, kTaskloopHasNoGroup = 1 << 11;

}  // namespace

/// Older compilers pass fewer arguments. The flags tell the runtime which of the last three to read.
STROBO_EXPORT(void, GOMP_task, GompBody body, long data, long copy, long size, long alignment, long may_defer,
              long flags, long depend, long priority, long detach) {
    // A task that must run at once first waits for those that it depends on. `may_defer` is a bool.
    const bool waits = (may_defer & 1) == 0 && (flags & kTaskDepends) != 0;
    make_tasks(gomp_index("GOMP_task"), waits, body, data, copy, size, alignment, may_defer, flags, depend, priority,
               detach);
}

#define STROBO_GOMP_TASKLOOP(name)                                                                                    \
    STROBO_EXPORT(void, name, GompBody body, long data, long copy, long size, long alignment, long flags, long tasks, \
                  long priority, long start, long end, long step) {                                                   \
        make_tasks(gomp_index(#name), (flags & kTaskloopHasNoGroup) == 0, body, data, copy, size, alignment, flags,   \
                   tasks, priority, start, end, step);                                                                \
    }

STROBO_GOMP_TASKLOOP(GOMP_taskloop)
STROBO_GOMP_TASKLOOP(GOMP_taskloop_ull)

}  // namespace strobo::collector
