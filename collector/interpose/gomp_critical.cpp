// libgomp's critical sections, and the one lock behind all atomic updates that the processor has no instruction for.

#include "collector/interpose/gomp_wait.h"

namespace strobo::collector {
namespace {

// Timing a call costs several times as much as taking a free lock, and these locks can't be tested. So a thread that
// enters one often claims to be its sole user, and goes untimed until another thread comes and withdraws the claim.
struct alignas(64) SoleUser {
    std::atomic<const SampledThread*> thread;
};
/// Locks that share an entry count as one.
constinit SoleUser sole_users[64]{};
constinit thread_local uint8_t timed_entries = 0;

void withdraw_claim(SoleUser& user) noexcept {
    // Without a claim the entry is only read, so it stays in every thread's cache.
    if (user.thread.load(std::memory_order_relaxed) != nullptr) user.thread.store(nullptr, std::memory_order_relaxed);
}

[[gnu::noinline]] void enter_timed(long name, void* function, SoleUser& user) {
    withdraw_claim(user);
    call_as_wait(name, 0, function, format::OpenMpState::lock);
    // The last holder may have made a claim while this thread waited.
    withdraw_claim(user);
    if (++timed_entries == 0) user.thread.store(this_thread, std::memory_order_relaxed);
}

/// `lock` is any number that tells this lock from the others.
[[gnu::always_inline]] inline void enter_section(size_t index, long name, size_t lock, const void* caller) {
    const GompRuntime& runtime = gomp_runtime_for(caller);
    void* next = runtime.functions[index];
    if (next == nullptr) return;
    SoleUser& user = sole_users[lock % std::size(sole_users)];
    const SampledThread* sole = user.thread.load(std::memory_order_relaxed);
    if ((sole == nullptr || sole != this_thread) && !runtime.has_ompt) return enter_timed(name, next, user);
    reinterpret_cast<void (*)(long)>(next)(name);
}

}  // namespace

STROBO_EXPORT(void, GOMP_atomic_start) {
    enter_section(gomp_index("GOMP_atomic_start"), 0, 0, __builtin_return_address(0));
}

STROBO_EXPORT(void, GOMP_critical_start) {
    enter_section(gomp_index("GOMP_critical_start"), 0, 1, __builtin_return_address(0));
}

/// `name` is the address of a pointer.
STROBO_EXPORT(void, GOMP_critical_name_start, long name) {
    enter_section(gomp_index("GOMP_critical_name_start"), name, name / sizeof(void*), __builtin_return_address(0));
}

}  // namespace strobo::collector
