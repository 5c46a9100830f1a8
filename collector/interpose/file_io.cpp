// Calls that read, write and sync descriptors. Each passes its arguments on as they lie in their registers.

#include "collector/interpose/file_io.h"

#include <aio.h>

#include <climits>

#include "collector/files/file_calls.h"
#include "collector/interpose/next_symbol.h"

namespace strobo::collector {
namespace {

using FileCall = long (*)(long, long, long, long, long, long);

/// None of these has a sixth argument. So `next` fits in a register, and the wrapper can jump here: each frame that a
/// system call returns through costs a mispredicted branch.
template <Direction kDirection>
[[gnu::noinline]] long counted_transfer(long a, long b, long c, long d, long e,
                                        long (*next)(long, long, long, long, long)) {
    return transfer_call(code_of(next), kDirection, a, [&] { return next(a, b, c, d, e); });
}

[[gnu::noinline]] long counted_sync(long a, long b, long c, long d, long e, long f, FileCall next) {
    return sync_call(code_of(next), a, [&] { return next(a, b, c, d, e, f); });
}

enum class Use : uint8_t { none, read, write, sync, send_file, copy_range, splice, close, close_range, replace };

constexpr Use use_of_system_call(long number) noexcept {
    switch (number) {
        case SYS_read:
        case SYS_readv:
        case SYS_pread64:
        case SYS_preadv:
        case SYS_preadv2:
            return Use::read;
        case SYS_write:
        case SYS_writev:
        case SYS_pwrite64:
        case SYS_pwritev:
        case SYS_pwritev2:
            return Use::write;
        case SYS_fsync:
        case SYS_fdatasync:
        case SYS_syncfs:
        case SYS_sync_file_range:
            return Use::sync;
        case SYS_sendfile:
            return Use::send_file;
        case SYS_copy_file_range:
            return Use::copy_range;
        case SYS_splice:
            return Use::splice;
        case SYS_close:
            return Use::close;
        case kCloseRange:
            return Use::close_range;
#ifdef SYS_dup2
        case SYS_dup2:
#endif
        case SYS_dup3:
            return Use::replace;
        default:
            return Use::none;
    }
}

/// The three calls that copy name their descriptors in two ways, and the kernel counts each in its own.
template <typename Call>
[[gnu::always_inline]] inline long copy_as(Use use, const void* function, long a, long b, long c, Call call) {
    const bool sends = use == Use::send_file;
    return copying_call(function, sends ? b : a, sends ? a : c,
                        sends                    ? 0
                        : use == Use::copy_range ? 1
                                                 : LONG_MAX,
                        call);
}

[[gnu::noinline]] long counted_copy(long a, long b, long c, long d, long e, long f, FileCall next, Use use) {
    return copy_as(use, code_of(next), a, b, c, [&] { return next(a, b, c, d, e, f); });
}

}  // namespace

bool is_descriptor_call(long number) noexcept { return use_of_system_call(number) != Use::none; }

long make_descriptor_call(long number, long a, long b, long c, long d, long e, long f,
                          long (*next)(long, long, long, long, long, long, long)) {
    const auto call = [&] { return next(number, a, b, c, d, e, f); };
    switch (const Use use = use_of_system_call(number)) {
        case Use::read:
        case Use::write:
            return transfer_call(code_of(next), use == Use::read ? Direction::in : Direction::out, a, call);
        case Use::sync:
            return sync_call(code_of(next), a, call);
        case Use::close:
        case Use::replace:
            return closing_descriptor(use == Use::close ? a : b, call);
        case Use::close_range:
            return closing_descriptors(static_cast<unsigned>(a), static_cast<unsigned>(b), call);
        default:
            return copy_as(use, code_of(next), a, b, c, call);
    }
}

#define STROBO_FILE_CALL(name, job, ...)                                        \
    STROBO_WRAP(long, name, long a, long b, long c, long d, long e, long f) {   \
        return job(a, b, c, d, e, f, next_##name() __VA_OPT__(, ) __VA_ARGS__); \
    }
#define STROBO_TRANSFER(name, direction)                                             \
    STROBO_WRAP(long, name, long a, long b, long c, long d, long e) {                \
        return counted_transfer<Direction::direction>(a, b, c, d, e, next_##name()); \
    }
#define STROBO_READ(name) STROBO_TRANSFER(name, in)
#define STROBO_WRITE(name) STROBO_TRANSFER(name, out)

STROBO_READ(read)
STROBO_READ(__read_chk)
STROBO_READ(readv)
STROBO_READ(pread)
STROBO_READ(pread64)
STROBO_READ(__pread_chk)
STROBO_READ(__pread64_chk)
STROBO_READ(preadv)
STROBO_READ(preadv64)
STROBO_READ(preadv2)
STROBO_READ(preadv64v2)

STROBO_WRITE(write)
STROBO_WRITE(writev)
STROBO_WRITE(pwrite)
STROBO_WRITE(pwrite64)
STROBO_WRITE(pwritev)
STROBO_WRITE(pwritev64)
STROBO_WRITE(pwritev2)
STROBO_WRITE(pwritev64v2)

// These give 0 for the eight bytes that they move.
#define STROBO_COUNTER_TRANSFER(name, direction)                                                      \
    STROBO_WRAP(int, name, int descriptor, long value) {                                              \
        const auto next = next_##name();                                                              \
        const auto call = [&] { return next(descriptor, value) == 0 ? long{sizeof(uint64_t)} : -1; }; \
        return transfer_call(code_of(next), Direction::direction, descriptor, call) < 0 ? -1 : 0;     \
    }
STROBO_COUNTER_TRANSFER(eventfd_read, in)
STROBO_COUNTER_TRANSFER(eventfd_write, out)

STROBO_FILE_CALL(fsync, counted_sync)
STROBO_FILE_CALL(fdatasync, counted_sync)
STROBO_FILE_CALL(syncfs, counted_sync)
STROBO_FILE_CALL(sync_file_range, counted_sync)

STROBO_FILE_CALL(sendfile, counted_copy, Use::send_file)
STROBO_FILE_CALL(sendfile64, counted_copy, Use::send_file)
STROBO_FILE_CALL(copy_file_range, counted_copy, Use::copy_range)
STROBO_FILE_CALL(splice, counted_copy, Use::splice)

// Before this version they are in librt, which a program need not have loaded.
#if __GLIBC_PREREQ(2, 34)
namespace {

/// A thread of libc's has done the work, and the program is now collecting its result.
long counted_request(aiocb* request, long (*next)(aiocb*)) noexcept {
    const long bytes = next(request);
    SampledThread* thread = thread_that_counts();
    // glibc marks the requests of the 64-bit functions in a higher bit.
    const int operation = request->aio_lio_opcode & 127;
    if (thread == nullptr || bytes <= 0 || (operation != LIO_READ && operation != LIO_WRITE)) return bytes;
    count_transfer(*thread, code_of(next), label_of_descriptor(request->aio_fildes, coarse_now()),
                   operation == LIO_READ ? Direction::in : Direction::out, {1, bytes});
    return bytes;
}

}  // namespace

STROBO_WRAP(long, aio_return, aiocb* request) { return counted_request(request, next_aio_return()); }
STROBO_WRAP(long, aio_return64, aiocb* request) { return counted_request(request, next_aio_return64()); }
#endif

}  // namespace strobo::collector
