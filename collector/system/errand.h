#pragma once
// An errand is a job that needs descriptors. It runs to its end on a short-lived thread with a descriptor table of its
// own, while the caller waits. So it takes none of the program's numbers, works when the program has none left, and
// can't be redirected by what the program closes meanwhile. Mappings that it makes stay. Where no thread can be had,
// the caller runs the job itself, so the job closes what it opens, and names the caller by its tid.
// All of it is signal-safe, and is called on one of the collector's stacks.

#include <atomic>

#include "collector/system/clocks.h"
#include "collector/system/contexts.h"

namespace strobo::collector {

/// `kept` is a descriptor of the program's table that the job needs, or -1.
void run_errand(void (*job)(void*), void* argument, long kept) noexcept;

/// For a job that opens no file, since the caller waits for it.
template <typename Job>
void run_errand(Job job, long kept = -1) noexcept {
    run_errand([](void* argument) { (*static_cast<Job*>(argument))(); }, &job, kept);
}

/// Grows by the CPU time of each errand that the calling thread sends.
inline constinit thread_local Nanoseconds errand_time = 0;
inline constinit std::atomic<int> errands_under_way{0};

/// Whether the caller can open a few files without any other thread noticing.
bool can_use_program_descriptors() noexcept;

/// Lets `job` wait for files on the caller's thread, for the few jobs that are about the program's own table.
template <typename Job>
void with_program_descriptors(const OwnStack& /*context*/, Job job) noexcept {
    FileAccessGrant::run(job);
}

/// Lets `job` wait for files while the caller waits for it: as the process starts or ends, or is about to lose its
/// access to them. A process that has one thread, and descriptors to spare, is saved the errand.
template <typename Job>
void with_file_access(const OwnStack& /*context*/, long kept, Job job) noexcept {
    if (can_use_program_descriptors()) return FileAccessGrant::run(job);
    run_errand([&] { FileAccessGrant::run(job); }, kept);
}

}  // namespace strobo::collector
