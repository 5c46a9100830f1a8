#pragma once

#include <cstdint>

namespace strobo::collector {

/// Runs `job` to its end on a short-lived thread with a descriptor table of its own, while the caller waits. So the
/// job can open files without taking one of the program's numbers, even when it has none left, and nothing the program
/// closes or overwrites meanwhile can redirect it. Mappings that it makes stay. Where no thread can be had, the caller
/// runs the job itself, so the job closes what it opens, and names the caller by its tid.
/// Signal-safe. Call it on one of the collector's stacks.
void run_errand(void (*job)(void*), void* argument) noexcept;

/// Grows by the CPU time, in nanoseconds, of each errand that the calling thread sends.
inline constinit thread_local int64_t errand_time = 0;

template <typename Job>
void run_errand(Job job) noexcept {
    run_errand([](void* argument) { (*static_cast<Job*>(argument))(); }, &job);
}

}  // namespace strobo::collector
