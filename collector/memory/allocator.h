#pragma once
// The allocator that the program would have called: libc's, or one such as jemalloc.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

/// Starts the definition of an exported function. Its name in C++ keeps it apart from libc's declaration.
#define STROBO_MEMORY_EXPORT(Result, name, ...)                                           \
    extern "C" [[gnu::visibility("default")]] Result wrap_##name(__VA_ARGS__) asm(#name); \
    Result wrap_##name(__VA_ARGS__)

namespace strobo::memory {

/// All but `free` are null until `find_allocator` has succeeded.
struct NextAllocator {
    void* (*malloc)(size_t);
    void (*free)(void*);
    void* (*calloc)(size_t, size_t);
    void* (*realloc)(void*, size_t);
    void* (*memalign)(size_t, size_t);
    void* (*aligned_alloc)(size_t, size_t);
    int (*posix_memalign)(void**, size_t, size_t);
    void* (*valloc)(size_t);
    void* (*pvalloc)(size_t);
};
extern NextAllocator next_allocator;

inline constinit std::atomic<bool> allocator_is_found{false};

/// False while the caller is within the search, since dlsym may allocate. It copes with a failure to.
bool find_allocator() noexcept;
bool has_name_of_allocator(std::string_view path) noexcept;

/// Whether that code is the allocator's own. The blocks that it hands out are counted, so what it gets by calling
/// itself or by mapping is not. libc's code never is: its inner calls pass no wrapper. Signal-safe.
bool is_in_allocator(const void* code) noexcept;
/// Whether that code is the main program's. It needs no search. Signal-safe.
bool is_in_main_program(const void* code) noexcept;

}  // namespace strobo::memory
