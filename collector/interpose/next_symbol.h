#pragma once
// Wrappers, and the functions that they stand in front of.

#include <atomic>

namespace strobo::collector {

/// All are looked up as the collector starts, since a wrapper may be called in a signal handler, where dlsym may not.
struct alignas(32) NextSymbol {
    const char* name;
    /// For a function that libc has changed: the version that this stands for, and the other one.
    const char* version;
    const char* other_version;
    std::atomic<void*> address;

    void* get() noexcept {
        void* found = address.load(std::memory_order_relaxed);
        return found != nullptr ? found : look_up();
    }
    void* look_up() noexcept;
};

void look_up_next_symbols() noexcept;

/// The definition that the code at `caller` would use without us, even in a library that was opened locally.
/// Null if there is none. It takes the loader's lock.
void* find_for_caller(const char* name, const void* caller) noexcept;
/// A symbol of the library that holds `address`, or of one that it needs. It takes the loader's lock.
void* find_beside(const char* name, const void* address) noexcept;

}  // namespace strobo::collector

/// Starts the definition of an exported function. Its name in C++ is wrap_NAME, which keeps it apart from libc's
/// declaration, and from the macros and inline functions that libc's headers have under some names.
#define STROBO_EXPORT(Result, name, ...)                                                  \
    extern "C" [[gnu::visibility("default")]] Result wrap_##name(__VA_ARGS__) asm(#name); \
    Result wrap_##name(__VA_ARGS__)

/// Defines next_ID(), which gives the function that the program would have called.
#define STROBO_NEXT(id, name, version, other_version, Result, ...)                                      \
    [[gnu::section("strobo_next_symbols"), gnu::used]] constinit NextSymbol symbol_##id{#name, version, \
                                                                                        other_version}; \
    inline auto next_##id() noexcept { return reinterpret_cast<Result (*)(__VA_ARGS__)>(symbol_##id.get()); }

/// As STROBO_EXPORT, and defines next_NAME().
#define STROBO_WRAP(Result, name, ...)                             \
    STROBO_NEXT(name, name, nullptr, nullptr, Result, __VA_ARGS__) \
    STROBO_EXPORT(Result, name, __VA_ARGS__)

/// Wraps a function that libc changed at `newer`, so that each binary reaches the version that it was linked with. The
/// two can't stand in for each other. `job(next, a, b, c, d, e, f)` makes the call. exports.map names the versions.
#if defined(__x86_64__)
#define STROBO_WRAP_ONE_VERSION(id, name, at, version, other_version, job)                                          \
    STROBO_NEXT(id, name, version, other_version, long, long, long, long, long, long, long)                         \
    extern "C" [[gnu::visibility("default")]] long versioned_##id(long a, long b, long c, long d, long e, long f) { \
        return job(next_##id(), a, b, c, d, e, f);                                                                  \
    }                                                                                                               \
    asm(".symver versioned_" #id ", " #name at version);
#define STROBO_WRAP_BOTH_VERSIONS(name, newer, job)                           \
    STROBO_WRAP_ONE_VERSION(old_##name, name, "@", "GLIBC_2.2.5", newer, job) \
    STROBO_WRAP_ONE_VERSION(new_##name, name, "@@", newer, "GLIBC_2.2.5", job)
#else
// This architecture came to glibc after the changes.
#define STROBO_WRAP_BOTH_VERSIONS(name, newer, job)                           \
    STROBO_WRAP(long, name, long a, long b, long c, long d, long e, long f) { \
        return job(next_##name(), a, b, c, d, e, f);                          \
    }
#endif
