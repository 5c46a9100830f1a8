#pragma once
// The ways that older or more confined systems take. None of it allocates.

#include <string_view>

namespace strobo::settings {

/// Names ways to take although the system seems to need none: for tests, and under a seccomp filter.
constexpr char kFallbacksVariable[] = "STROBO_FALLBACKS";

struct Fallbacks {
    bool loader;       ///< No _dl_find_object, as before glibc 2.35.
    bool descriptors;  ///< No close_range, as before Linux 5.9.
    bool clock;        ///< CPU timers interrupt system calls.
    bool tables;       ///< The output is on a network file system.
    bool signal;       ///< A debugger is watching.
    bool perf;         ///< A seccomp filter kills for perf_event_open.
    bool reads;        ///< Or for process_vm_readv.
};

/// Adds those that `words` names.
void add_fallbacks(std::string_view words, Fallbacks& fallbacks) noexcept;

/// What the seccomp filter that the process was started under means for sampling.
struct InheritedFilter {
    char fallbacks[32] = "";        ///< The words for the calls that it kills for, each with a comma before it.
    const char* problem = nullptr;  ///< Set if sampling can't do without one of those calls.
};

/// A filter can't be read, so where there is one, short-lived children try the calls.
InheritedFilter try_inherited_filter() noexcept;

}  // namespace strobo::settings
