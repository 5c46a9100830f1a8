#pragma once

namespace strobo::collector {

/// The ways that older systems take. STROBO_FALLBACKS names those to take anyway, so that they can be tested.
struct Fallbacks {
    bool loader;       ///< No _dl_find_object, as before glibc 2.35.
    bool descriptors;  ///< No close_range, as before Linux 5.9.
    bool clock;        ///< CPU timers interrupt system calls.
    bool tables;       ///< The output is on a network file system.
    bool signal;       ///< A debugger is watching.
    bool perf;         ///< A seccomp filter kills for perf_event_open.
    bool reads;        ///< Or for process_vm_readv.
};

inline constinit Fallbacks fallbacks{};

}  // namespace strobo::collector
