// libgomp's target constructs. One that must run at once first waits for the tasks that it depends on.

#include "collector/interpose/gomp_wait.h"

namespace strobo::collector {
namespace {

/// The runtime would wait for them in the same call as it works. After this, it finds them done.
[[gnu::always_inline]] inline void* function_after_waiting(size_t index, const void* caller, long flags, long depend) {
    constexpr long kTargetNowait = 1;
    const GompRuntime& runtime = gomp_runtime_for(caller);
    void* wait = runtime.functions[gomp_index("GOMP_taskwait_depend")];
    if (depend != 0 && (flags & kTargetNowait) == 0 && wait != nullptr && !runtime.has_ompt)
        call_as_wait(depend, 0, wait, format::OpenMpState::barrier);
    return runtime.functions[index];
}

template <typename... Words>
[[gnu::always_inline]] inline void pass_on(void* function, Words... words) {
    if (function != nullptr) reinterpret_cast<void (*)(Words...)>(function)(words...);
}

}  // namespace

STROBO_EXPORT(void, GOMP_target_ext, long device, const void* body, long count, long addresses, long sizes, long kinds,
              long flags, long depend, long arguments) {
    pass_on(function_after_waiting(gomp_index("GOMP_target_ext"), body, flags, depend), device, body, count, addresses,
            sizes, kinds, flags, depend, arguments);
}

#define STROBO_GOMP_TARGET_DATA(name)                                                                                 \
    STROBO_EXPORT(void, name, long device, long count, long addresses, long sizes, long kinds, long flags,            \
                  long depend) {                                                                                      \
        pass_on(function_after_waiting(gomp_index(#name), __builtin_return_address(0), flags, depend), device, count, \
                addresses, sizes, kinds, flags, depend);                                                              \
    }

STROBO_GOMP_TARGET_DATA(GOMP_target_update_ext)
STROBO_GOMP_TARGET_DATA(GOMP_target_enter_exit_data)

}  // namespace strobo::collector
