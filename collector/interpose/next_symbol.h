#pragma once
// Wrappers, and the functions that they stand in front of.

#include <atomic>

namespace strobo::collector {

/// All are looked up by our constructor, since a wrapper may be called in a signal handler, where dlsym may not.
struct alignas(32) NextSymbol {
    const char* name;
    /// For a function that libc has changed. Before glibc 2.36, dlsym gives the oldest one.
    const char* version;
    std::atomic<void*> address;

    void* get() noexcept {
        void* found = address.load(std::memory_order_relaxed);
        return found != nullptr ? found : look_up();
    }
    void* look_up() noexcept;
};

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

/// As STROBO_EXPORT, and defines next_NAME(), which gives the function that the program would have called.
#define STROBO_WRAP_VERSION(version, Result, name, ...)                                                           \
    [[gnu::section("strobo_next_symbols"), gnu::used]] constinit NextSymbol symbol_##name{#name, version};        \
    inline auto next_##name() noexcept { return reinterpret_cast<Result (*)(__VA_ARGS__)>(symbol_##name.get()); } \
    STROBO_EXPORT(Result, name, __VA_ARGS__)

#define STROBO_WRAP(Result, name, ...) STROBO_WRAP_VERSION(nullptr, Result, name, __VA_ARGS__)
