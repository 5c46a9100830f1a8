#pragma once

#include <sys/mman.h>
#include <sys/prctl.h>

#include <algorithm>

#include "collector/system/clocks.h"
#include "collector/system/confinement.h"
#include "collector/system/own_memory.h"
#include "runtime/safe/settings/run_folder.h"

namespace strobo::collector {

/// The process that is being profiled. Signal-safe.
struct ThisProcess {
    int pid;                      ///< 0 while the collector is idle.
    Nanoseconds start;            ///< On the monotonic clock.
    Nanoseconds age_when_loaded;  ///< As the collector started.
    uint64_t key;                 ///< Tells this process image from the others in its host's files.
    bool* mark;                   ///< In a page that a fork wipes.

    /// Makes the caller the process, as of now.
    void begin() noexcept {
        static bool unwiped_mark;
        if (mark == nullptr) {
            mark = static_cast<bool*>(map_pages(sizeof *mark));
            if (mark == nullptr || raw_call(SYS_madvise, mark, sizeof *mark, MADV_WIPEONFORK) != 0)
                mark = &unwiped_mark;
        }
        *mark = true;
        start = monotonic_now();
        age_when_loaded = 0;
        pid = static_cast<int>(raw_call(SYS_getpid));
        // Containers repeat a pid and an exec keeps it, but not in the same nanosecond.
        key = static_cast<uint64_t>(start) * 0x9e3779b97f4a7c15 + pid;
    }

    [[nodiscard]] bool is_profiled() const noexcept { return pid != 0; }
    /// False in the child of a vfork or a raw fork, which sees its parent's state and must leave it alone.
    [[nodiscard]] bool is_caller() const noexcept {
        return is_profiled() && (is_confined || raw_call(SYS_getpid) == pid);
    }
    /// Whether the caller may add to the profile.
    [[nodiscard]] bool is_recording() const noexcept { return !is_confined && is_caller(); }
    /// As `!is_caller()` for a raw fork alone, and without a system call.
    [[nodiscard]] bool was_forked_unseen() const noexcept { return !*mark; }
    [[nodiscard]] Nanoseconds age() const noexcept { return monotonic_now() - start; }
};

inline constinit ThisProcess this_process{};

/// A younger process may be one of a script's many, for which the writer's thread would be too dear.
constexpr Nanoseconds kLastingProcess = 20 * kMillisecond;

/// The run that it belongs to.
inline constinit settings::RunFolder this_run{};

/// What the collector has cost the process outside its sampled threads' time: starting, and on threads of its own.
inline constinit std::atomic<Nanoseconds> own_process_cpu{0};
/// Whether the program has started a thread, as far as the wrappers have seen.
inline constinit std::atomic<bool> program_has_threads{false};
/// How many of those have not ended.
inline constinit std::atomic<int> started_threads_alive{0};
/// Threads that are gone although that count doesn't say so: the main one, and those that left by the raw exit call.
inline constinit std::atomic<int> other_threads_gone{0};

/// For a short piece of the collector's work. Time on the wall is cheap to read, but a long stretch of it is likely
/// another thread's turn, and counts only as much as the work can take.
inline Nanoseconds time_spent_since(Nanoseconds age) noexcept {
    return std::min(this_process.age() - age, 50 * kMicrosecond);
}

/// The calling thread's.
struct OwnName {
    OwnName() noexcept { raw_call(SYS_prctl, PR_GET_NAME, text); }
    char text[17] = "";
};

}  // namespace strobo::collector
