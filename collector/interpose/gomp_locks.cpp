// The program's own locks in libgomp. A free lock is taken by a test, so only a call that has to wait is timed.

#include "collector/interpose/gomp_wait.h"

namespace strobo::collector {
namespace {

/// In kGompNames, each function that sets a lock is followed by the one that tests it.
[[gnu::always_inline]] inline void set_own_lock(size_t index, long lock, const void* caller) {
    const GompRuntime& runtime = gomp_runtime_for(caller);
    void* set = runtime.functions[index];
    const auto test = reinterpret_cast<int (*)(long)>(runtime.functions[index + 1]);
    if (set == nullptr) return;
    if (runtime.has_ompt) return reinterpret_cast<void (*)(long)>(set)(lock);
    if (test == nullptr || test(lock) == 0) call_as_wait(lock, 0, set, format::OpenMpState::lock);
}

}  // namespace

// Only callers that were linked against this version come here. The locks of OMP_1.0 have another layout, and other
// runtimes have other versions. Nor can a program that looks for OpenMP by name find these.
#define STROBO_GOMP_LOCK(name)                                                                                   \
    STROBO_EXPORT(void, name, long lock) { set_own_lock(gomp_index(#name), lock, __builtin_return_address(0)); } \
    asm(".symver " #name ", " #name "@OMP_3.0");

STROBO_GOMP_LOCK(omp_set_lock)
STROBO_GOMP_LOCK(omp_set_nest_lock)
// Fortran's.
STROBO_GOMP_LOCK(omp_set_lock_)
STROBO_GOMP_LOCK(omp_set_nest_lock_)

}  // namespace strobo::collector
