#pragma once
// One stack of Python's frames and native ones, in their true order. All of it is signal-safe.

#include "collector/python/interpreter.h"
#include "collector/python/objects.h"
#include "collector/unwind/unwinder.h"

namespace strobo::collector::python {

inline bool is_present() noexcept { return interpreter.load(std::memory_order_relaxed) != nullptr; }

/// What a walk found besides the frames.
struct Evidence {
    uintptr_t thread_state;  ///< 0 if the thread has none.
    Witnesses witnesses;
};

/// As `Unwinder::walk`, for the calling thread's own stack. In a process without Python it is just that.
Walk walk_mixed_stack(Unwinder& unwinder, const Registers& registers, std::span<format::Frame> room,
                      Evidence* evidence = nullptr) noexcept;

}  // namespace strobo::collector::python
