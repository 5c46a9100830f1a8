// Calls that give a descriptor's number a new meaning or a new path. Those that close also pass over the descriptor
// that the calls of limits/guarded_calls.h can leave open.

#include "collector/files/descriptors.h"

#include <dirent.h>

#include <cerrno>
#include <cstdio>

#include "collector/files/file_names.h"
#include "collector/interpose/next_symbol.h"
#include "collector/interpose/results.h"
#include "collector/store/host_file.h"

namespace strobo::collector {
namespace {

int opened(int descriptor, const char* path) noexcept {
    if (descriptor >= 0 && path != nullptr) note_opened_path(path);
    note_new_descriptor(descriptor);
    return descriptor;
}

FILE* opened(FILE* stream, const char* path) noexcept {
    if (stream != nullptr) opened(stream->_fileno, path);
    return stream;
}

}  // namespace

#define STROBO_OPEN(name)                                             \
    STROBO_WRAP(int, name, const char* path, long flags, long mode) { \
        return opened(next_##name()(path, flags, mode), path);        \
    }
#define STROBO_OPEN_AT(name)                                                       \
    STROBO_WRAP(int, name, long folder, const char* path, long flags, long mode) { \
        return opened(next_##name()(folder, path, flags, mode), path);             \
    }
#define STROBO_OPEN_WITH(Result, name) \
    STROBO_WRAP(Result, name, const char* path, long how) { return opened(next_##name()(path, how), path); }

STROBO_OPEN(open)
STROBO_OPEN(open64)
STROBO_OPEN_AT(openat)
STROBO_OPEN_AT(openat64)
STROBO_OPEN_WITH(int, __open_2)
STROBO_OPEN_WITH(int, __open64_2)
STROBO_OPEN_WITH(int, creat)
STROBO_OPEN_WITH(int, creat64)
STROBO_OPEN_WITH(FILE*, fopen)
STROBO_OPEN_WITH(FILE*, fopen64)

#define STROBO_RENAME(name)                                          \
    STROBO_WRAP(int, name, long a, long b, long c, long d, long e) { \
        const int result = next_##name()(a, b, c, d, e);             \
        if (result == 0) note_renaming();                            \
        return result;                                               \
    }

STROBO_RENAME(rename)
STROBO_RENAME(renameat)
STROBO_RENAME(renameat2)

STROBO_WRAP(int, dup, int from) { return opened(next_dup()(from), nullptr); }
STROBO_WRAP(int, dup2, int from, int to) {
    return closing_descriptor(to, [&] { return next_dup2()(from, to); });
}
STROBO_WRAP(int, dup3, int from, int to, int flags) {
    return closing_descriptor(to, [&] { return next_dup3()(from, to, flags); });
}

STROBO_WRAP(int, close, int descriptor) {
    if (descriptor >= 0 && descriptor == pinned_descriptor.load(std::memory_order_relaxed)) [[unlikely]] {
        if (pin_is_intact()) return static_cast<int>(as_libc_result(-EBADF));
    }
    if (symbol_close.address == nullptr) return static_cast<int>(as_libc_result(raw_call(SYS_close, descriptor)));
    return closing_descriptor(descriptor, [&] { return next_close()(descriptor); });
}

// A folder's descriptor is used to sync it.
STROBO_WRAP(int, closedir, DIR* folder) {
    return closing_descriptor(folder != nullptr ? dirfd(folder) : -1, [&] { return next_closedir()(folder); });
}

#if __GLIBC_PREREQ(2, 34)
STROBO_WRAP(int, close_range, unsigned first, unsigned last, int flags) {
    return closing_descriptors(first, last, [&] {
        const auto pin = static_cast<unsigned>(pinned_descriptor.load());
        if (pin < first || pin > last || !pin_is_intact()) return next_close_range()(first, last, flags);
        if (pin > first && next_close_range()(first, pin - 1, flags) != 0) return -1;
        return pin < last ? next_close_range()(pin + 1, last, flags) : 0;
    });
}

STROBO_WRAP(void, closefrom, int first) {
    closing_descriptors(std::max(first, 0), ~0U, [&] {
        const int pin = pinned_descriptor;
        if (pin < first || !pin_is_intact()) return next_closefrom()(first), 0;
        for (int number = std::max(first, 0); number < pin; ++number) raw_call(SYS_close, number);
        return next_closefrom()(pin + 1), 0;
    });
}
#endif

}  // namespace strobo::collector
